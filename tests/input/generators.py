"""Seeded YAML text and JSON values, dense in what parsers disagree about."""

SCALARS = """
    0644 0o644 0O7 08 0_8 0x1F 0X1f 0x_1 0b11 -0b11 0b-1 1_000 1__0 _1 +1 -0 -1 00 0 1 80 8080
    yes Yes YES yEs no on On off OFF y Y n N true True tRue false null Null nULL ~
    1e3 1E3 1e+3 1.5e3 1.0 1. .5 +.5 -.5 1_.5 .5_0 ._5 0.25 -0.0 1e-7 1234e56 1e999 1e19 0.1e1
    9223372036854775807 -9223372036854775808 1234567890123456789.0 123456789012345678901234
    12:30 1:2:3 190:20:30.15 2024-01-01 2024-1-1 2024-01-01T10:00:00Z 1.2.3 10.0.0.1 100m 1Gi
    inf nan = -a --flag a-b a.b a:b a#b a&b a*b a!b a<b http://x/y é 日本 name value
""".split()  # noqa: SIM905
QUOTED = [
    '"yes"',
    "'0644'",
    '"a: b"',
    '"a # b"',
    "''",
    '"\\x3a"',
    '"\\u00e9\\n"',
    "'it''s'",
    '"<<"',
]
TAGGED = ["!!str 1", '!!int "7"', "!!float 2", "!foo 1", "! 1", "!!binary aGk=", "!!bool yes"]
KEYS = ["a", "b", "c", "d", "e", "name", '"a"', "'b'", "x/y.z"]
ODD_KEYS = ["1", "0644", "yes", "n", "1.5", "1e7", "2024-01-01", "12:30", "0x1F"]
BLOCKS = ["|", "|-", "|+", ">", ">-"]
PIECES = [
    *["\n", "\n  ", "\n- ", "- ", ": ", ":", " ", ", ", "#", " # a: b", "\n# a: b\n", "\t", "\r"],
    *["{", "}", "[", "]", "{a}", "{}", '"', "'", "\\", "|", ">", "? ", "&a ", "*a", "<<: ", "!"],
    *["\n---\n", "\n...\n", "%", "\x85", "\u2028", "\ufeff", "\xa0", "\0", "{{", "a: 1\n", "\\'"],
    *["\nitems:\n- a: 1\n", " 1:00:00", "-", ".", "_", "e", "0"],
]


def yaml_map(rng, odd=0.3, depth=0, indent=""):
    """A valid block map. `odd` is the share of scalars that are read in more than one way."""
    lines = []
    for key in rng.sample(KEYS[:6], rng.randint(1, 4)):
        if rng.random() < odd / 2:
            key = rng.choice(KEYS + ODD_KEYS)
        if rng.random() < 0.1:
            lines.append(f"{indent}# note: this\n")
        lines.append(f"{indent}{key}:{_block_value(rng, odd, depth, indent)}")
    return "".join(lines)


def _block_value(rng, odd, depth, indent):
    roll, inner = rng.random(), indent + "  "
    if depth < 3 and roll < 0.2:
        return "\n" + yaml_map(rng, odd, depth + 1, inner)
    if depth < 3 and roll < 0.3:
        items = [yaml_map(rng, odd, depth + 1, inner) for _ in range(rng.randint(1, 2))]
        return "\n" + "".join(f"{indent}- {item[len(inner) :]}" for item in items)
    if roll < 0.38:
        body = "".join(f"{inner}{_scalar(rng, odd)}\n" for _ in range(rng.randint(1, 3)))
        return f" {rng.choice(BLOCKS)}\n{body}" + rng.choice(["", "\n"])
    if roll < 0.46:
        return f" [{_scalar(rng, odd)}, {_scalar(rng, odd)}]\n"
    if roll < 0.54:
        return f" {{{rng.choice(KEYS)}: {_scalar(rng, odd)}, {rng.choice(KEYS)}}}\n"
    return f" {_scalar(rng, odd)}\n" if roll < 0.97 else "\n"


def _scalar(rng, odd):
    if rng.random() >= odd:
        return rng.choice(["web", "80", "true", "a b", "nginx:1.27", '"8080"', "100m"])
    return rng.choice(rng.choice([SCALARS, SCALARS, SCALARS, QUOTED, TAGGED]))


def number_like(rng):
    return "".join(rng.choices("00112789+-._eExXobB:", k=rng.randint(1, 6)))


def mutated(rng, text):
    for _ in range(rng.randint(1, 3)):
        at = rng.randint(0, len(text))
        piece = rng.choice(rng.choice([PIECES, PIECES, SCALARS, [""]]))
        text = text[:at] + piece + text[at + rng.choice([0, 0, 1, 3]) :]
    return text


def text_value(rng):
    if rng.random() < 0.2:
        return number_like(rng)
    pools = [SCALARS, PIECES, ["\n", "\n", "line", " ", "😀", "\x7f", "\x1b", "---", "<<"]]
    return "".join(rng.choice(rng.choice(pools)) for _ in range(rng.choice([0, 1, 1, 1, 2, 3, 6])))


def json_value(rng, depth=0):
    roll = rng.random()
    if depth < 4 and roll < 0.3:
        return {text_value(rng): json_value(rng, depth + 1) for _ in range(rng.randint(0, 4))}
    if depth < 4 and roll < 0.45:
        return [json_value(rng, depth + 1) for _ in range(rng.randint(0, 3))]
    if roll < 0.9:
        return text_value(rng)
    return rng.choice([None, True, False, 0, -7, 2**63 - 1, 0.5, 1e-7, 1e22, -1.5e300])
