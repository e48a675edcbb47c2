"""Writes an object in a random style, and tells which path each line belongs to."""

import json


class Writer:
    def __init__(self, rng):
        self.rng, self.lines = rng, []
        self.step, self.dash = rng.choice([2, 3, 4]), rng.choice([0, 2])
        self.flow = rng.choice([0, 0.15, 0.5])

    def document(self, value):
        """Pairs of a line and its path. A line that is only a comment has None."""
        self._entries(value, (), 0, "")
        return self.lines

    def _scalar(self, value):
        if isinstance(value, str) and value.isprintable():
            plain = [value] if value.isalpha() and value not in ("yes", "no", "on", "null") else []
            single = "'" + value.replace("'", "''") + "'"
            return self.rng.choice([*plain, *plain, single, json.dumps(value, ensure_ascii=False)])
        return json.dumps(value)

    def _inline(self, value):
        if isinstance(value, dict):
            return "{" + ", ".join(f"{k}: {self._inline(v)}" for k, v in value.items()) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(map(self._inline, value)) + "]"
        return self._scalar(value)

    def _entries(self, value, path, indent, lead):
        is_map = isinstance(value, dict)
        for step, child in value.items() if is_map else enumerate(value):
            if not lead and self.rng.random() < 0.15:
                self.lines.append((self.rng.choice(["", " " * indent + f"# é {step}"]), None))
            head = (lead or " " * indent) + (f"{step}:" if is_map else "-")
            self._entry(head, child, (*path, step), indent, is_map)
            lead = ""

    def _entry(self, head, child, path, indent, is_map):
        comment = self.rng.choice(["", "", "", "  # note"])
        is_block = isinstance(child, (dict, list)) and child and self.rng.random() >= self.flow
        if is_block and not is_map:
            self._entries(child, path, indent + 2, f"{head} ")
        elif is_block:
            self.lines.append((head + comment, (*path, "")))
            inset = self.step if isinstance(child, dict) else self.dash
            self._entries(child, path, indent + inset, "")
        elif isinstance(child, str) and child.endswith("\n") and self.rng.random() < 0.8:
            body = [" " * (indent + self.step) + line for line in child.splitlines()]
            self.lines += [(line, path) for line in [f"{head} |{comment}", *body]]
        else:
            self.lines.append((f"{head} {self._inline(child)}{comment}", path))
