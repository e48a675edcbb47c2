"""Quantities and base64 are read as the server reads them."""

import random

import pytest

from undrift.compare.quantities import canonical_quantity
from undrift.compare.scalars import READERS

ODD = ["", " 1 ", ".", "+", "-", "1.", ".5", "Gi", "e3", "1e", "1E", "1E3", "1K", "1ki", "1 Gi"]
EXTREME = ["1e30", "1e-30", "9Ei", "999E", "-1n", "0.1Ki", "1e+3", "1.5e3", "1e1.5", "1Gie3", "٣"]
NUMBERS = [0.5, 1e-7, 1e21, 12345678901234567890, -0.0, True]


@pytest.mark.parametrize(
    ("spellings", "form"),
    [
        ([0.5, "0.5", "500m", "5e-1", "+500000u"], "500m"),
        (["1024Mi", "1Gi", 1073741824, "1073741824000m"], "1Gi"),
        (["1.5Gi", "1536Mi"], "1536Mi"),
        (["10G", "9765625Ki"], "10G"),
        ([0, "0Gi", "-0"], "0"),
    ],
)
def test_equal_amounts_have_one_readable_form(spellings, form):
    assert {canonical_quantity(spelling) for spelling in spellings} == {form}


def test_quantities_are_accepted_and_rounded_as_by_the_server(server, kinds):
    rng = random.Random(1)
    suffixes = ["", "n", "u", "m", "k", "M", "G", "T", "Ki", "Mi", "Gi", "Ti", "e2", "E-4", "x"]
    likely = [
        f"{rng.choice(['', '', '-'])}{rng.randrange(3000) / rng.choice([1, 8, 1000]):g}"
        + rng.choice(suffixes)
        for _ in range(200)
    ]
    noise = ["".join(rng.choices("0012..+-eEKMim", k=rng.randrange(1, 5))) for _ in range(200)]
    amounts = [*ODD, *EXTREME, *NUMBERS, *likely, *noise]
    specs = [{"overhead": {"a": a}, "volumes": [{"emptyDir": {"sizeLimit": a}}]} for a in amounts]
    decoded = server.decode(kinds["v1/PodTemplate"], [{"template": {"spec": s}} for s in specs])
    wrong = []
    for amount, obj in zip(amounts, decoded, strict=True):
        ours, theirs = (canonical_quantity(amount), canonical_quantity(amount, milli=True)), None
        if obj:
            spec = obj["template"]["spec"]
            texts = (spec["volumes"][0]["emptyDir"]["sizeLimit"], spec["overhead"]["a"])
            theirs = tuple(map(canonical_quantity, texts))
        if ours != (theirs or (None, None)):
            wrong.append((amount, ours, theirs))
    assert not wrong, wrong


def test_a_quantity_keeps_its_amount():
    rng = random.Random(2)
    amounts = {
        rng.randrange(5000) * rng.choice([1000, 1024]) ** rng.randrange(5) for _ in range(5000)
    }
    forms = {canonical_quantity(amount) for amount in amounts}
    assert len(forms) == len(amounts)
    assert {canonical_quantity(form) for form in forms} == forms


def test_base64_is_accepted_and_rewritten_as_by_the_server(server, kinds):
    rng = random.Random(3)
    texts = ["".join(rng.choices("aaGGk/+=\n-", k=rng.choice([2, 4, 4, 5, 8]))) for _ in range(300)]
    texts += ["", "aGk=\r\n", "aGk", "aG k=", "aGk=aGk=", "aaaa====", "é", [104, 105], [256], 1]
    decoded = server.decode(kinds["v1/Secret"], [{"data": {"a": text}} for text in texts])
    assert [READERS["bytes"](text) for text in texts] == [d and d["data"]["a"] for d in decoded]
