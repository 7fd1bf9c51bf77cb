"""How each provider words and frames an error."""


class Invalid(Exception):
    """A request that the real API would refuse."""

    def __init__(self, message, *, status=400, param=None, code=None):
        super().__init__(message)
        self.message, self.status, self.param, self.code = message, status, param, code


ANTHROPIC_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    409: "conflict_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}


def anthropic_error(status, message, code=None, param=None):
    kind = code or ANTHROPIC_TYPES.get(status, "api_error" if status >= 500 else "invalid_request_error")
    return {"type": "error", "error": {"type": kind, "message": message}, "request_id": "req_standin"}


def openai_error(status, message, code=None, param=None):
    kind = "server_error" if status >= 500 else "invalid_request_error"
    if status == 429:
        code = code or "rate_limit_exceeded"
        kind = code if code == "insufficient_quota" else "requests"
    elif status == 401:
        code = code or "invalid_api_key"
    return {"error": {"message": message, "type": kind, "param": param, "code": code}}


GOOGLE_STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
}


def google_error(status, message, code=None, param=None):
    error = {"code": status, "message": message, "status": GOOGLE_STATUSES.get(status, "INTERNAL")}
    # Google says when to come back in the body, and in no header.
    retry = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": code or "0.001s"}
    return {"error": error | ({"details": [retry]} if status == 429 or status >= 500 else {})}


def aws_error(status, message, code=None, param=None):
    return {"message": message}


def google_mismatch(mismatch):
    return Invalid(
        f"Invalid JSON payload received: {mismatch.kind} at '{'.'.join(map(str, mismatch.path))}'."
    )


def anthropic_mismatch(mismatch):
    cause = {"unknown": "Extra inputs are not permitted", "missing": "Field required"}.get(
        mismatch.kind, f"Input should be {mismatch.expected}"
    )
    return Invalid(f"{'.'.join(map(str, mismatch.path))}: {cause}")


def openai_mismatch(mismatch):
    param = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in mismatch.path)[1:]
    code, message = {
        "unknown": ("unknown_parameter", f"Unknown parameter: '{param}'."),
        "missing": ("missing_required_parameter", f"Missing required parameter: '{param}'."),
        "type": ("invalid_type", f"Invalid type for '{param}': expected {mismatch.expected}."),
        "value": ("invalid_value", f"Invalid '{param}': expected {mismatch.expected}."),
    }[mismatch.kind]
    return Invalid(message, param=param, code=code)
