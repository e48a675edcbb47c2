"""Runs the tests that need real Argo CD. Arguments go to pytest."""

import sys

import pytest

from tests.argocd.servers import enter_private_network

enter_private_network()
sys.exit(pytest.main(["-m", "argocd", "tests/argocd", *sys.argv[1:]]))
