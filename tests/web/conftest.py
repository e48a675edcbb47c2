import html
import re

import pytest

from tests.web.views import Staged, resource
from undrift.model.report import Report
from undrift.web.app import application


@pytest.fixture
def view():
    return Staged(Report(resources=(resource("web"),)))


@pytest.fixture
def client_of():
    def client(view, token=None, arguments=(), **options):
        return application(view, token=token, arguments=arguments, **options).test_client()

    return client


@pytest.fixture
def read(client_of):
    """Gives the words of a page, as a reader sees them."""

    def words(view, url="/"):
        response = client_of(view).get(url.removeprefix("."))
        assert response.status_code == 200, response.text
        return " ".join(html.unescape(re.sub(r"<[^>]*>", "", response.text)).split())

    return words
