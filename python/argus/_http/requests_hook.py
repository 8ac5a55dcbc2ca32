"""Hooks requests at its adapter, so that each hop of a redirect is one exchange."""

from __future__ import annotations

import functools
from typing import Any

import urllib3

from argus._http import tap
from argus._http.exchange import Exchange, body_of, error_of
from argus._http.urllib3_hook import response_of, tee


def patch(requests: Any) -> None:
    original = requests.adapters.HTTPAdapter.send

    def describe(request: Any) -> Exchange:
        return Exchange(request.method, request.url, request.headers.items(), request.body)

    @functools.wraps(original)
    def send(self: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        exchange, served = tap.begin(request.method, lambda: describe(request))
        if exchange is None:
            return original(self, request, *args, **kwargs)
        with tap.Sending(exchange):
            if served is None:
                response = original(self, request, *args, **kwargs)
            elif served["status"] is None:
                raise error_of(served, requests.exceptions, requests.RequestException)
            else:
                raw = response_of(body_of(served), served["headers"], served["status"])
                response = self.build_response(request, raw)
        exchange.status = response.status_code
        exchange.headers = list(response.headers.items())
        if isinstance(response.raw, urllib3.HTTPResponse):
            tee(response.raw, exchange)
        return response

    requests.adapters.HTTPAdapter.send = send
