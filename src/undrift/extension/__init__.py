"""The extension for Argo CD's page: its script, and the settings that install it."""
