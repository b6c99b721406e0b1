"""How each back end differs on the wire, as its documentation says. All credentials are explicit dummies."""

import re
from decimal import Decimal
from urllib.parse import unquote

from support.api_rules import require

KEY = "dummy-key-for-tests"
"""Always in ANTHROPIC_API_KEY. No cloud may be sent it."""

REGIONAL = Decimal("1.1")
DATED = {"claude-haiku-4-5": "20251001", "claude-opus-4-5": "20251101", "claude-sonnet-4-5": "20250929"}


class Anthropic:
    name, key, key_variable = "anthropic", KEY, "ANTHROPIC_API_KEY"
    route, request_id_header = "/v1/messages", "request-id"
    price_factor, usage = 1, {"inference_geo": "global"}

    def environment(self, url):
        return {}

    def admits(self, headers):
        return headers.get("authorization") == f"Bearer {self.key}"

    def model_of(self, path, request):
        """The id that was sent, and the model's plain name."""
        require(path == self.route, "no such route")
        require(request.headers.get("anthropic-version"), "anthropic-version is missing")
        return request.model, self.plain_name(request.model)

    def plain_name(self, model_id):
        return re.sub(r"-\d{8}$", "", model_id)


class UsOnly(Anthropic):
    price_factor, usage = REGIONAL, {"inference_geo": "us"}


class Cloud(Anthropic):
    route, price_factor, usage = "/anthropic/v1/messages", REGIONAL, {}

    def environment(self, url):
        chosen = {"COSTSCOUT_BACKEND": self.name, self.key_variable: self.key}
        return chosen | {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9"} | self.variables(url)

    def admits(self, headers):
        return KEY not in str(headers) and super().admits(headers)


class Bedrock(Cloud):
    name, key, key_variable = "bedrock", "dummy-bedrock-key", "AWS_BEARER_TOKEN_BEDROCK"
    request_id_header = "x-amzn-requestid"

    def variables(self, url):
        return {"AWS_REGION": "eu-west-1", "ANTHROPIC_BEDROCK_MANTLE_BASE_URL": f"{url}/anthropic"}

    def plain_name(self, model_id):
        require(found := re.fullmatch(r"(global\.)?anthropic\.(claude-[a-z]+(-\d)+)", model_id), "bad model identifier")
        return found[2]


class Vertex(Cloud):
    name, key, key_variable = "vertex", "dummy-vertex-token", "CLOUDSDK_AUTH_ACCESS_TOKEN"
    region = "europe-west1"

    def variables(self, url):
        place = {"CLOUD_ML_REGION": self.region, "ANTHROPIC_VERTEX_PROJECT_ID": "dummy-project"}
        return place | {"ANTHROPIC_VERTEX_BASE_URL": f"{url}/v1"}

    def model_of(self, path, request):
        route = rf"/v1/projects/dummy-project/locations/{self.region}/publishers/anthropic/models/(.+):streamRawPredict"
        require(found := re.fullmatch(route, unquote(path)), "no such route")
        require(request.body.pop("anthropic_version", None), "anthropic_version is missing")
        require("model" not in request.body, "model: extra inputs are not permitted")
        name, _, date = found[1].partition("@")
        require(date == DATED.get(name, ""), "no such publisher model")
        return found[1], name


class Foundry(Cloud):
    name, key, key_variable = "foundry", "dummy-foundry-key", "ANTHROPIC_FOUNDRY_API_KEY"
    request_id_header = "apim-request-id"
    deployments = {"tenders-small": "claude-haiku-4-5"}

    def variables(self, url):
        return {"ANTHROPIC_FOUNDRY_BASE_URL": f"{url}/anthropic/"}

    def admits(self, headers):
        return super().admits(headers) or (KEY not in str(headers) and headers.get("api-key") == self.key)

    def plain_name(self, model_id):
        return self.deployments.get(model_id, model_id)


BACKENDS = {backend.name: backend for backend in (Anthropic, Bedrock, Vertex, Foundry)}
