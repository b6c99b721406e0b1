"""Bedrock, Vertex AI and Foundry through the SDK's own clients. The faults of test_faults.py run against each too."""

import json
import shutil
import threading
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from support.backends import KEY, Anthropic, Bedrock, Foundry, Vertex
from support.models import BUNDLE, by_role, demo_model, read, with_fault
from support.server import Raw, call, error, refuse, say, use

EXPLORE = ("explore", BUNDLE, "--run-id", "r")
STEADY = by_role(navigator=[use(read())])


def cost(cli):
    return Decimal(cli.artefact("exploration")["usage"]["cost_usd"])


def all_output(cli, ended):
    return ended.stdout + ended.stderr + "".join(path.read_text("utf-8") for path in cli.folder.glob("outbox/r-*"))


def test_a_whole_run_is_priced_resumed_and_checked(cli, server, backend):
    server.model = with_fault(demo_model, error(400, "invalid_request_error", "Bad"), at=3)
    assert cli("run", BUNDLE, "--run-id", "r").stopped
    cli("resume", "r", env={"COSTSCOUT_BACKEND": "anthropic"}).ok()
    assert Decimal(cli.artefact("result")["usage"]["cost_usd"]) == server.dollars
    cli("replay", "r", "--check").ok()


def test_max_cost_holds(cli, server, backend):
    server.model = lambda request: use(read(offset=request.turn), output_tokens=request.body["max_tokens"])
    assert "budget of USD 1 (" in cli(*EXPLORE, "--max-cost", "1").stopped
    assert Decimal("0.85") < server.dollars <= 1


def test_the_fallback_stays_on_the_same_cloud(cli, server, backend):
    server.model = with_fault(STEADY, refuse(), at=1)
    cli(*EXPLORE).ok()
    declined, again = server.requests[:2]
    assert again.body == declined.body | {"model": "claude-opus-4-8"} and cost(cli) == server.dollars


def test_the_main_model_under_another_id_is_no_fallback(cli, server, use_backend):
    use_backend(Bedrock())
    server.model = lambda request: refuse()
    assert cli(*EXPLORE, "--model", "anthropic.claude-opus-4-8").stopped and server.count == 1


@pytest.mark.parametrize(
    ("cloud", "given", "sent", "factor"),
    [
        (Bedrock, "claude-haiku-4-5", "anthropic.claude-haiku-4-5", "1.1"),
        (Bedrock, "anthropic.claude-opus-5-5", "anthropic.claude-opus-5-5", "1.1"),
        (Bedrock, "global.anthropic.claude-opus-5-5", "global.anthropic.claude-opus-5-5", "1"),
        (Vertex, "claude-haiku-4-5", "claude-haiku-4-5@20251001", "1.1"),
        (Vertex, "claude-opus-4-5@20251101", "claude-opus-4-5@20251101", "1.1"),
        (Vertex, "claude-haiku-4-5-20251001", "claude-haiku-4-5@20251001", "1.1"),
        (Bedrock, "claude-haiku-4-5-20251001", "anthropic.claude-haiku-4-5", "1.1"),
        (Foundry, "claude-haiku-4-5", "tenders-small", "1.1"),
    ],
)
def test_a_model_s_name_becomes_the_cloud_s_id(cli, server, use_backend, cloud, given, sent, factor):
    use_backend(cloud()).price_factor = Decimal(factor)
    if cloud is Foundry:
        (cli.folder / "costscout.toml").write_text('[model_ids]\nclaude-haiku-4-5 = "tenders-small"')
    server.model = STEADY
    cli(*EXPLORE, "--model", given).ok()
    assert server.requests[0].model_id == sent and cost(cli) == server.dollars > 0


@pytest.mark.parametrize(
    ("cloud", "sign"), [(Vertex, {"region": "global"}), (Foundry, {"usage": {"inference_geo": "global"}})]
)
def test_a_global_endpoint_has_no_surcharge(cli, server, use_backend, cloud, sign):
    use_backend(type("Global", (cloud,), sign | {"price_factor": 1})())
    server.model = STEADY
    cli(*EXPLORE).ok()
    assert cost(cli) == server.dollars


def test_your_own_price_for_a_cloud_is_final(cli, server, use_backend):
    use_backend(Bedrock())
    (cli.folder / "costscout.toml").write_text('[prices."anthropic.claude-opus-5-5"]\ninput = 0\noutput = 7.5')
    server.model = lambda request: say("Done.", output_tokens=1000)
    cli(*EXPLORE).ok()
    assert cost(cli) == Decimal("0.0075")


def raw(status, body):
    return Raw(status, json.dumps(body).encode())


@pytest.mark.parametrize(
    ("cloud", "fault", "said"),
    [
        (Bedrock, raw(403, {"Message": "Token has expired"}), "Token has expired. Check AWS_BEARER_TOKEN_BEDROCK"),
        (
            Bedrock,
            raw(400, {"message": "The provided model identifier is invalid."}),
            "offers this model in AWS_REGION",
        ),
        (Bedrock, raw(403, {"message": "x is not available for this account"}), "offers this model"),
        (Vertex, raw(404, [{"error": {"code": 404, "message": "Not found", "status": "NOT_FOUND"}}]), "Model Garden"),
        (Vertex, raw(429, {"error": {"message": "Quota", "status": "RESOURCE_EXHAUSTED"}}), "a higher quota"),
        (Foundry, raw(404, {"error": {"code": "DeploymentNotFound", "message": "No such"}}), "[model_ids]"),
        (
            Foundry,
            raw(401, {"statusCode": 401, "message": "Access denied"}),
            "denied. Check that ANTHROPIC_FOUNDRY_API",
        ),
    ],
)
def test_a_cloud_s_own_errors_are_understood(cli, server, use_backend, cloud, fault, said):
    use_backend(cloud())
    server.model = lambda request: fault
    assert said in cli(*EXPLORE, "--max-retries", 0).stopped


@pytest.mark.parametrize(
    ("cloud", "env", "said"),
    [
        (Bedrock, {"AWS_REGION": None, "ANTHROPIC_BEDROCK_MANTLE_BASE_URL": None}, "AWS_REGION is not set"),
        (Bedrock, {"AWS_REGION": "eu-west-1.example/"}, "AWS_REGION must be a bare name"),
        (Bedrock, {"AWS_BEARER_TOKEN_BEDROCK": ""}, "AWS_BEARER_TOKEN_BEDROCK is empty"),
        (Bedrock, {"ANTHROPIC_BEDROCK_MANTLE_BASE_URL": "127.0.0.1"}, "is not an http or https address"),
        (Bedrock, {"COSTSCOUT_BACKEND": None, "ANTHROPIC_API_KEY": None}, "choose the back end bedrock. See --backend"),
        (Bedrock, {"COSTSCOUT_BACKEND": "aws"}, "'anthropic', 'bedrock', 'vertex' or 'foundry'"),
        (Vertex, {"CLOUD_ML_REGION": None}, "CLOUD_ML_REGION is not set"),
        (Vertex, {"ANTHROPIC_VERTEX_PROJECT_ID": ""}, "ANTHROPIC_VERTEX_PROJECT_ID is not set"),
        (Foundry, {"ANTHROPIC_FOUNDRY_API_KEY": None}, "ANTHROPIC_FOUNDRY_API_KEY is not set"),
        (Foundry, {"ANTHROPIC_FOUNDRY_RESOURCE": "ours"}, "and not both"),
        (Foundry, {"ANTHROPIC_FOUNDRY_BASE_URL": None}, "set either ANTHROPIC_FOUNDRY_RESOURCE"),
    ],
)
def test_a_set_up_that_cannot_work_is_refused_before_anything_is_sent(cli, server, use_backend, cloud, env, said):
    use_backend(cloud())
    assert said in cli(*EXPLORE, env=env).refused
    assert server.count == 0 and not cli.path("records.jsonl").exists()


@pytest.mark.parametrize("cloud", [Bedrock, Vertex])
def test_a_missing_extra_is_named(cli, use_backend, monkeypatch, cloud):
    use_backend(cloud())
    monkeypatch.setattr("costscout.providers.backends.find_spec", lambda name: None)
    assert f"`{cloud.name}` extra" in cli(*EXPLORE, env={cloud.key_variable: None}).refused


def test_a_cloud_s_key_follows_no_redirect(cli, server, use_backend, monkeypatch):
    use_backend(Foundry())
    monkeypatch.setattr("costscout.providers.client.is_this_machine", lambda host: False)
    server.model = lambda request: Raw(307, b"", {"location": f"{server.url}/anthropic/v1/messages"})
    assert "answered 307" in cli(*EXPLORE).stopped and server.count == 1


def echoing(request):
    """Quotes the request's headers back, in a reply and then in an error, as AWS does of a wrong signature."""
    names = ("authorization", "x-amz-security-token", "api-key")
    quoted = " ".join(request.headers.get(name, "") for name in names)
    return (
        error(403, "permission_error", quoted) if request.turn > 1 else use(call("search", query=quoted), thinks=False)
    )


def test_an_aws_profile_signs_the_request_and_its_secrets_stay_hidden(cli, server, use_backend):
    secrets = {
        "aws_access_key_id": "DUMMYKEYID0123",
        "aws_secret_access_key": "dummy/1",
        "aws_session_token": "dummy+2",
    }
    (file := cli.folder / "credentials").write_text("[default]\n" + "\n".join(map("=".join, secrets.items())))
    signed = "AWS4-HMAC-SHA256 Credential=DUMMYKEYID0123/"
    use_backend(Bedrock()).admits = lambda headers: headers["authorization"].startswith(signed)
    server.model = echoing
    ended = cli.in_own_process(
        *EXPLORE, env={"AWS_BEARER_TOKEN_BEDROCK": None, "AWS_SHARED_CREDENTIALS_FILE": str(file)}
    )
    assert "aws sso login" in ended.stopped and "/eu-west-1/bedrock-mantle/" in ended.stopped and server.count == 2
    assert [secret for secret in secrets.values() if secret in all_output(cli, ended)] == []


class TokenServer(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"access_token": "dummy-minted-token", "expires_in": 3600}')

    def log_message(self, *_):
        pass


def test_a_google_service_account_gets_a_token_which_stays_hidden(cli, server, use_backend):
    from cryptography.hazmat.primitives import serialization as form
    from cryptography.hazmat.primitives.asymmetric import rsa

    use_backend(Vertex()).key = "dummy-minted-token"
    server.model = echoing
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        form.Encoding.PEM, form.PrivateFormat.PKCS8, form.NoEncryption()
    )
    with HTTPServer(("127.0.0.1", 0), TokenServer) as tokens:
        threading.Thread(target=tokens.serve_forever, args=(0.01,), daemon=True).start()
        account = {"type": "service_account", "client_email": "dummy@example.invalid", "private_key": key.decode()}
        account |= {"project_id": "dummy-project", "token_uri": f"http://127.0.0.1:{tokens.server_port}/token"}
        (file := cli.folder / "account.json").write_text(json.dumps(account))
        ended = cli(*EXPLORE, env={"CLOUDSDK_AUTH_ACCESS_TOKEN": None, "GOOGLE_APPLICATION_CREDENTIALS": str(file)})
        tokens.shutdown()
    assert "gcloud auth" in ended.stopped and server.count == 2
    assert "dummy-minted-token" not in all_output(cli, ended)


@pytest.mark.parametrize(("cloud", "advice"), [(Bedrock, "aws sso login"), (Vertex, "gcloud auth")])
def test_a_failed_sign_in_is_not_retried(cli, server, use_backend, cloud, advice):
    """The credentials are named explicitly and do not exist, so the libraries look nowhere else."""
    use_backend(cloud())
    stopped = cli.in_own_process(*EXPLORE, env={cloud.key_variable: None, "AWS_PROFILE": "none-such"}).stopped
    assert "signing in failed" in stopped and advice in stopped
    assert len(cli.records("attempt_failed")) == 1 and server.count == 0


@pytest.mark.parametrize(
    ("cloud", "variable", "value"),
    [
        (Bedrock, "ANTHROPIC_AWS_API_KEY", "{}"),
        (Vertex, "ANTHROPIC_CUSTOM_HEADERS", "Authorization: Bearer {}"),
        (Foundry, "ANTHROPIC_FOUNDRY_AUTH_TOKEN", "{}"),
    ],
)
def test_the_other_ways_to_give_a_key(cli, server, use_backend, cloud, variable, value):
    key = use_backend(cloud()).key = f"another-{cloud.key}"
    server.model = echoing
    ended = cli(*EXPLORE, env={cloud.key_variable: None, variable: value.format(key), "ANTHROPIC_WORKSPACE_ID": "ws"})
    assert variable in ended.stopped and server.count == 2 and key not in all_output(cli, ended)
    assert KEY not in str(server.requests[0].headers) and "anthropic-workspace-id" not in server.requests[0].headers


def test_a_chat_and_a_portfolio_use_the_back_end_too(cli, server, use_backend):
    use_backend(Vertex())
    server.model = lambda request: say("Nothing to add.")
    shutil.copytree(BUNDLE, cli.folder / "tenders/square")
    assert "Nothing to add." in cli("chat", BUNDLE, "--message", "Anything?").ok().stdout
    cli("portfolio", "tenders").ok()
    assert server.count == 2


def test_a_chat_leaves_its_cloud_only_when_told_to(cli, server, use_backend):
    use_backend(Bedrock())
    server.model = lambda request: say("Nothing to add.")
    cli("chat", BUNDLE, "--message", "One?").ok()
    use_backend(Anthropic())
    assert "held on bedrock" in cli("chat", BUNDLE, "--message", "Two?").refused and server.count == 1
    cli("chat", BUNDLE, "--message", "Two?", "--backend", "anthropic").ok()
    cli("chat", BUNDLE, "--message", "Three?").ok()


def test_an_address_may_be_pasted_as_the_console_shows_it(cli, server, use_backend):
    use_backend(Foundry())
    server.model = STEADY
    cli(*EXPLORE, env={"ANTHROPIC_FOUNDRY_BASE_URL": f"{server.url}/anthropic/v1/messages"}).ok()
