"""`undrift extension`."""

import click

from undrift.cli.console import show_document
from undrift.extension import install
from undrift.model.yaml.writer import dump


@click.group()
def extension() -> None:
    """Print the extension for Argo CD's page, and the settings that install it.

    \b
    Examples:
      undrift extension script >extension.js
      undrift extension manifests
    """


@extension.command()
def script() -> None:
    """Print the extension's one JavaScript file."""
    show_document(install.script())


@extension.command()
@click.option("--argocd-namespace", default="argocd", metavar="NS", help="Where Argo CD runs.")
@click.option(
    "--url",
    default="http://undrift.undrift.svc:8080",
    show_default=True,
    help="Where Argo CD reaches `undrift watch`.",
)
@click.option("--no-script", is_flag=True, help="Leave out the script, as undrift's chart has it.")
@click.option("--chart-values", is_flag=True, help="Print values for the argo-cd Helm chart.")
def manifests(argocd_namespace: str, url: str, no_script: bool, chart_values: bool) -> None:
    """Print the settings that install the extension in Argo CD.

    The manifests are the script's ConfigMap, and parts of Argo CD's own objects. Apply them on
    the server side, as below, or use the parts as Kustomize patches.

    \b
    Examples:
      undrift extension manifests | kubectl apply --server-side --field-manager extension -f -
      undrift extension manifests --chart-values >undrift-values.yaml
    """
    documents = install.settings(argocd_namespace, url)
    if chart_values:
        documents = [install.chart_values(url)]
    elif not no_script:
        documents.insert(0, install.script_config_map(argocd_namespace))
    show_document("---\n".join(map(dump, documents)))
