"""React for the host page, at the release that Argo CD 3.5 has. Run this module to fetch it."""

import json
import subprocess

from tests.support.tools import ROOT

VERSION = "19.2.6"

_PREFIX = ROOT / ".tools" / f"react-{VERSION}"
_MODULES = {
    "react": "react/cjs/react.development.js",
    "scheduler": "scheduler/cjs/scheduler.development.js",
    "react-dom": "react-dom/cjs/react-dom.development.js",
    "react-dom/client": "react-dom/cjs/react-dom-client.development.js",
}


def bundle():
    """One script that defines `modules`. The development build complains of any misuse."""
    parts = ["const process = {env: {}}, modules = {};"]
    for name, path in _MODULES.items():
        source = (_PREFIX / "node_modules" / path).read_text()
        exports = f"modules[{json.dumps(name)}] = {{}}"
        parts.append(f"((exports, require) => {{{source}\n}})({exports}, (name) => modules[name]);")
    return "\n".join(parts)


if __name__ == "__main__" and not (_PREFIX / "node_modules" / _MODULES["react-dom"]).exists():
    flags = [
        "--prefix",
        _PREFIX,
        "--no-package-lock",
        "--no-audit",
        "--no-fund",
        "--ignore-scripts",
    ]
    subprocess.run(
        ["npm", "install", *flags, f"react@{VERSION}", f"react-dom@{VERSION}"], check=True
    )
