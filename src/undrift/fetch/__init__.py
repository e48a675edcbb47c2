"""Gets the files of a source: from Git, a chart repository, an OCI registry or a URL."""
