"""The four places where Claude runs, each set up from the SDK's own environment variables.

All that can be refused without the network is refused here, and without importing the SDK, which takes a second.
"""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any
from urllib.parse import unquote, urlsplit

from costscout.base.errors import UserError
from costscout.providers.models import model_named, plain_name
from costscout.providers.redaction import keep_header_secret, keep_secret
from costscout.records.settings import BackendName

_SECRETS = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_AWS_API_KEY",
    "ANTHROPIC_FOUNDRY_API_KEY",
    "ANTHROPIC_FOUNDRY_AUTH_TOKEN",
    "AWS_ACCESS_KEY_ID",
    "AWS_BEARER_TOKEN_BEDROCK",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "CLOUDSDK_AUTH_ACCESS_TOKEN",
)
_ADDRESS_VARIABLES = {
    "anthropic": "ANTHROPIC_BASE_URL",
    "bedrock": "ANTHROPIC_BEDROCK_MANTLE_BASE_URL",
    "vertex": "ANTHROPIC_VERTEX_BASE_URL",
    "foundry": "ANTHROPIC_FOUNDRY_BASE_URL",
}
_SIGN_OF_A_CLOUD = {
    "AWS_BEARER_TOKEN_BEDROCK": "bedrock",
    "ANTHROPIC_VERTEX_PROJECT_ID": "vertex",
    "ANTHROPIC_FOUNDRY_API_KEY": "foundry",
}


@dataclass(frozen=True)
class Backend:
    name: BackendName
    client: str
    """The name of the SDK's class."""
    arguments: dict[str, Any] = field(repr=False)
    signs_in_with: str
    address_variables: str
    key_advice: str
    model_advice: str
    model_id: Callable[[str], str]
    """The back end's own id for a model's name."""
    is_regional: Callable[[str, str | None], bool]
    """Whether a call costs a tenth more, given the model's id and where the reply says that it ran."""


def backend_named(name: BackendName) -> Backend:
    for variable in _SECRETS:
        keep_secret(value_of(variable))
    for header in _custom_headers().items():
        keep_header_secret(*header)
    return {"anthropic": _anthropic, "bedrock": _bedrock, "vertex": _vertex, "foundry": _foundry}[name](
        address_of(name)
    )


def _anthropic(address: str | None) -> Backend:
    variable, key = _first_set("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    if not key:
        if cloud := next((name for sign, name in _SIGN_OF_A_CLOUD.items() if value_of(sign)), None):
            raise UserError(
                f"ANTHROPIC_API_KEY is not set. Set it, or choose the back end {cloud}", options=["backend"]
            )
        raise UserError(
            "ANTHROPIC_API_KEY is not set. Set it, or run offline for screening and reports with no model",
            options=["offline"],
        )
    workspace = _name("ANTHROPIC_WORKSPACE_ID", "wrkspc_01AbC")
    return Backend(
        name="anthropic",
        client="AsyncAnthropic",
        # Passing the key keeps the SDK from trying profiles on the disk.
        arguments={
            "api_key" if variable == "ANTHROPIC_API_KEY" else "auth_token": key,
            "base_url": address,
            "default_headers": {"anthropic-workspace-id": workspace} if workspace else None,
        },
        signs_in_with=variable + (f", for the workspace {workspace}" if workspace else ""),
        address_variables="ANTHROPIC_BASE_URL",
        key_advice=f"Check {variable} and what it may use",
        model_advice="Check the model's name and ANTHROPIC_BASE_URL"
        + (", which should not end in /v1" if address and address.rstrip("/").endswith("/v1") else ""),
        model_id=lambda model: model,
        is_regional=lambda model, place: place == "us",
    )


def _bedrock(address: str | None) -> Backend:
    keys = ("AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_AWS_API_KEY")
    variable, key = _first_set(*keys)
    region = _name("AWS_REGION", "eu-west-1") or _name("AWS_DEFAULT_REGION", "eu-west-1")
    if not key:
        if empty := [each for each in keys if each in os.environ]:  # the SDK would send it, and not sign in
            raise UserError(f"{empty[0]} is empty. Set it to your Bedrock API key, or unset it")
        _require_extra("boto3", "bedrock", keys[0])
    elif not (region or address):
        raise UserError("AWS_REGION is not set. Set it to the region in which you use Bedrock, such as eu-west-1")
    sign_in = (
        f"Check {variable}, which may have expired"
        if key
        else "Check AWS_REGION, and sign in again, as with `aws sso login`"
    )
    return Backend(
        name="bedrock",
        client="AsyncAnthropicBedrockMantle",
        arguments={"api_key": key, "aws_region": region, "base_url": address},
        signs_in_with=variable if key else "your AWS credentials",
        address_variables="AWS_REGION and ANTHROPIC_BEDROCK_MANTLE_BASE_URL",
        key_advice=f"{sign_in}. The account needs bedrock-mantle:CreateInference, and access to the model",
        model_advice="Check that Bedrock offers this model in AWS_REGION, and that your account has access to it",
        model_id=lambda model: f"anthropic.{plain_name(model)}" if model.startswith("claude-") else model,
        is_regional=lambda model, place: not model.startswith("global."),
    )


def _vertex(address: str | None) -> Backend:
    if not (region := _name("CLOUD_ML_REGION", "europe-west1")):
        raise UserError("CLOUD_ML_REGION is not set. Set it to global, us, eu or a region such as europe-west1")
    if not (project := value_of("ANTHROPIC_VERTEX_PROJECT_ID")):
        raise UserError("ANTHROPIC_VERTEX_PROJECT_ID is not set. Set it to the id of your Google Cloud project")
    variable, token = _first_set("CLOUDSDK_AUTH_ACCESS_TOKEN")
    if "authorization" in _custom_headers():
        signs_in_with, sign_in = "ANTHROPIC_CUSTOM_HEADERS", "Check the token in ANTHROPIC_CUSTOM_HEADERS"
    elif token:
        signs_in_with, sign_in = variable, f"Renew {variable}, which lasts about an hour"
    else:
        _require_extra("google.auth", "vertex", variable)
        signs_in_with, sign_in = "your Google credentials", "Sign in with `gcloud auth application-default login`"
    return Backend(
        name="vertex",
        client="AsyncAnthropicVertex",
        arguments={"access_token": token, "region": region, "project_id": project, "base_url": address},
        signs_in_with=signs_in_with,
        address_variables="CLOUD_ML_REGION and ANTHROPIC_VERTEX_BASE_URL",
        key_advice=f"{sign_in}. The account needs the role Vertex AI User in ANTHROPIC_VERTEX_PROJECT_ID",
        model_advice="Enable this model in the project's Model Garden, and check that CLOUD_ML_REGION offers it",
        model_id=lambda model: f"{plain_name(model)}@{date}" if (date := model_named(model).release) else model,
        is_regional=lambda model, place: region != "global",
    )


def _foundry(address: str | None) -> Backend:
    resource = _name("ANTHROPIC_FOUNDRY_RESOURCE", "my-resource")
    if bool(address) == bool(resource):
        raise UserError("set either ANTHROPIC_FOUNDRY_RESOURCE or ANTHROPIC_FOUNDRY_BASE_URL, and not both")
    variable, key = _first_set("ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_AUTH_TOKEN")
    if not key:
        raise UserError(
            "ANTHROPIC_FOUNDRY_API_KEY is not set. Set it, or ANTHROPIC_FOUNDRY_AUTH_TOKEN for an Entra ID token"
        )
    credential = {"api_key": key} if variable.endswith("KEY") else {"azure_ad_token_provider": lambda: key}
    return Backend(
        name="foundry",
        client="AsyncAnthropicFoundry",
        arguments=credential | ({"base_url": address} if address else {"resource": resource}),
        signs_in_with=variable,
        address_variables="ANTHROPIC_FOUNDRY_BASE_URL" if address else "ANTHROPIC_FOUNDRY_RESOURCE",
        key_advice=f"Check that {variable} is still valid, and belongs to this resource",
        model_advice="Deploy this model in the resource. If its deployment has another name, give that under "
        "[model_ids] in costscout.toml",
        model_id=lambda model: model,
        # Only a reply can tell us that the deployment is not in the US data zone.
        is_regional=lambda model, place: place != "global",
    )


def value_of(variable: str) -> str | None:
    """Without quotes, which `set NAME="value"` in Windows' cmd makes a part of the value."""
    return os.environ.get(variable, "").strip().strip("\"'") or None


def _first_set(*variables: str) -> tuple[str, str | None]:
    for variable in variables:
        if key := value_of(variable):
            if not (key.isascii() and key.isprintable()):
                raise UserError(f"{variable} holds characters that no key has; copy it again")
            return variable, key
    return variables[0], None


def _name(variable: str, example: str) -> str | None:
    """A region or resource becomes part of the host name to which the key is sent, so it must be a bare name."""
    if (name := value_of(variable)) and not re.fullmatch(r"[\w-]+", name, re.ASCII):
        raise UserError(f"{variable} must be a bare name, such as {example}")
    return name


def address_of(name: BackendName) -> str | None:
    """The address that the user has set in place of the back end's usual one."""
    if (variable := _ADDRESS_VARIABLES[name]) not in os.environ:
        return None
    try:
        url = urlsplit(address := value_of(variable) or "")
        if url.scheme in ("http", "https") and url.hostname and url.port != 0:
            keep_secret(unquote(url.password or ""))
            return address.removesuffix("/v1/messages")  # as consoles show it; the SDK adds that itself
    except ValueError:
        pass
    raise UserError(f"{variable} is not an http or https address; correct it or unset it")


def _custom_headers() -> dict[str, str]:
    lines = (line.partition(":") for line in os.environ.get("ANTHROPIC_CUSTOM_HEADERS", "").split("\n"))
    return {name.strip().lower(): value for name, _, value in lines}


def _require_extra(module: str, extra: str, instead: str) -> None:
    if not (find_spec(module.partition(".")[0]) and find_spec(module)):
        raise UserError(
            f"{instead} is not set. Set it, or install costscout with its `{extra}` extra to use your cloud sign-in"
        )
