"""Lines of a text, by an offset in them. A line ends in LF or CRLF."""


def line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def line_end(text: str, at: int) -> int:
    """The offset just before the line break."""
    end = next_line(text, at)
    return max(at, end - text.endswith("\n", 0, end) - text.endswith("\r\n", 0, end))


def next_line(text: str, at: int) -> int:
    return text.find("\n", at) + 1 or len(text)


def column(text: str, at: int) -> int:
    return at - line_start(text, at)


def margin(text: str, at: int) -> str:
    """The blanks with which the line starts."""
    line = text[line_start(text, at) : line_end(text, at)]
    return line[: len(line) - len(line.lstrip(" \t"))]


def opens_line(text: str, at: int) -> bool:
    return not text[line_start(text, at) : at].strip()
