"""Adds ignore rules to the policy file, and leaves its comments and its layout as they are."""

import os
from collections.abc import Sequence
from pathlib import Path

from undrift.adopt.files import Edit, Files, write
from undrift.adopt.refusal import Refusal
from undrift.adopt.text.splice import rewrite
from undrift.model.errors import InputError
from undrift.model.objects import Object
from undrift.model.policy import Policy
from undrift.model.policy_file import parse_policy, split_at_rules
from undrift.model.yaml.reader import read_single

_KEY = "ignoreDifferences"


def add_ignore_rules(name: str, rules: Sequence[Object]) -> Policy:
    """Appends the rules to the file, which it creates if need be, and returns the new policy.

    Raises InputError, and then the file has all that it had.
    """
    path = Path(os.path.realpath(name))
    try:
        if not path.exists():
            path.touch()
        file = Files().open(path, path.parent)
        parse_policy(file.text, name)
        *earlier, last = split_at_rules(file.text)
        document = read_single(last, name)
        old = document.value if document else {}
        text = "".join(earlier) + rewrite(last, {**old, _KEY: [*(old.get(_KEY) or ()), *rules]})
    except (OSError, Refusal) as error:
        raise InputError(f"cannot add to {name} ({error}): add the rule yourself") from None
    policy = parse_policy(text, name)
    write([Edit(file, text)])
    return policy
