apiVersion: v2
name: undrift
description: Reports drift between Git and a cluster as it happens, and can revert it.
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.30.0-0"
