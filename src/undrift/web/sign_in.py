"""The routes by which a browser signs in and out."""

import re

from flask import Blueprint, abort, redirect, render_template, request
from werkzeug import Response
from werkzeug.exceptions import Unauthorized

from undrift.web.access import Access
from undrift.web.markup import link
from undrift.web.sessions import LIFETIME

_OWN_PAGE = re.compile(r"\./(object)?(\?[!-~]*)?")


def refusal() -> Response:
    """Refuses a request: a browser is sent to the form, and a program is told what it lacks."""
    if request.blueprint == "pages" and "text/html" in request.headers.get("Accept", ""):
        return redirect(link("sign-in", next=f".{request.full_path}".removesuffix("?")), 303)
    raise Unauthorized('A token is needed: send the header "Authorization: Bearer TOKEN".')


def signing(access: Access) -> Blueprint:
    routes, sessions = Blueprint("signing", __name__), access.sessions

    @routes.before_request
    def own_forms_only() -> None:
        site = request.headers.get("Sec-Fetch-Site", "same-origin")
        if request.method == "POST" and site != "same-origin":
            abort(403, "This form was sent from another site.")

    @routes.get("/sign-in")
    def form() -> str:
        return render_template("sign_in.html", next=_next_page(), refused=False)

    @routes.post("/sign-in")
    def sign_in() -> Response | tuple[str, int]:
        if not access.is_token(request.form.get("token", "")):
            page = render_template("sign_in.html", next=_next_page(), refused=True)
            return page, 401
        response = redirect(_next_page(), 303)
        response.set_cookie(
            sessions.cookie_name,
            sessions.begin(),
            max_age=LIFETIME,
            httponly=True,
            # Strict would sign out whoever follows a link from an alert.
            samesite="Lax",
            # TLS ends at a proxy, so only the browser knows whether there is any.
            secure=request.headers.get("Origin", "").startswith("https://"),
        )
        return response

    @routes.post("/sign-out")
    def sign_out() -> Response:
        sessions.end(request.cookies.get(sessions.cookie_name, ""))
        response = redirect(link("sign-in"), 303)
        response.delete_cookie(sessions.cookie_name, httponly=True, samesite="Lax")
        return response

    return routes


def _next_page() -> str:
    wanted = request.values.get("next", "")
    return wanted if _OWN_PAGE.fullmatch(wanted) else "./"
