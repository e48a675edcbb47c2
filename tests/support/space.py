"""One test's own namespace and folder, and the commands that a user would run in them."""

import json
import os
import subprocess
import sys

import yaml


class Space:
    def __init__(self, plane, namespace, folder):
        self.plane, self.namespace, self.folder = plane, namespace, folder
        self.server_side = False

    def kubectl(self, *args, **options):
        return self.plane.kubectl("-n", self.namespace, *args, **options)

    def write(self, name, content):
        """Writes text, or a list of objects as YAML, and returns the path."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else yaml.safe_dump_all(content, sort_keys=False)
        path.write_text(text)
        return path

    def deploy(self, *objects):
        """Saves `objects` as git.yaml, and applies them as Argo CD does."""
        mode = ["--server-side", "--force-conflicts"] if self.server_side else []
        path = self.write("git.yaml", objects)
        self.kubectl("apply", *mode, "--field-manager=argocd-controller", "-f", path)

    def patch(self, name, change, manager="kubectl-patch", strategy=None):
        """A list is a JSON patch. A dict is a merge patch, unless `strategy` is "strategic"."""
        strategy = strategy or ("json" if isinstance(change, list) else "merge")
        flags = [f"--type={strategy}", f"--field-manager={manager}"]
        self.kubectl("patch", name, *flags, "-p", json.dumps(change))

    def get(self, name):
        """The live object with its managedFields, or None."""
        flags = ["-o", "json", "--show-managed-fields", "--ignore-not-found"]
        return json.loads(self.kubectl("get", name, *flags) or "null")

    def undrift(self, *args, exits=None, stdin="", **env):
        """Runs the command as the administrator. With `exits`, asserts its exit code."""
        done = subprocess.run(
            [sys.executable, "-m", "undrift", *map(str, args)],
            cwd=self.folder,
            env={**os.environ, "KUBECONFIG": str(self.plane.admin), **env},
            input=stdin,
            capture_output=True,
            text=True,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert exits in (None, done.returncode), (done.returncode, done.stdout, done.stderr)
        return done

    def report(self, *args, **options):
        """`diff -o json`, by default of git.yaml."""
        args = args or ("-f", "git.yaml")
        done = self.undrift("diff", "-n", self.namespace, "-o", "json", *args, **options)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)
