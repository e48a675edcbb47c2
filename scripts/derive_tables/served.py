"""The kinds that a server stores, and their distilled schema."""

from tests.support.api import prefix
from undrift.compare.distil import distil, is_builtin


def served_schema(api):
    versions = [v["groupVersion"] for g in api.get("/apis")["groups"] for v in g["versions"]]
    schema = {"resources": [], "kinds": {}, "types": {}}
    for version in ["v1", *versions]:
        distilled = distil(api.get(f"/openapi/v3{prefix(version)}"))
        schema["types"] |= distilled["types"]
        for resource in api.get(prefix(version))["resources"]:
            name = distilled["kinds"].get(f"{version}/{resource['kind']}", "")
            if {"create", "list"} <= set(resource["verbs"]) and is_builtin(name):
                schema["kinds"][f"{version}/{resource['kind']}"] = name
                schema["resources"].append(_describe(version, resource))
    return schema


def _describe(version, resource):
    return {
        "apiVersion": version,
        "kind": resource["kind"],
        "plural": resource["name"],
        "namespaced": resource["namespaced"],
        "shortNames": resource.get("shortNames", []),
    }
