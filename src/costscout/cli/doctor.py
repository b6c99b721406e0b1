"""`costscout doctor`."""

from functools import partial

from typer import Exit

from costscout.base.errors import FixableError, UserError
from costscout.cli.console import show, show_json, tell, with_options
from costscout.cli.options import DOCTOR_OPTIONS, AsJson, Flags, taking

_MARKS = {"ok": "ok", "failed": "FAILED", "skipped": "skipped"}


@taking(DOCTOR_OPTIONS)
def doctor(flags: Flags, as_json: AsJson = False) -> None:
    """Check your key, network and model for a few cents, and say what to do about any fault.

    It makes four small calls with made-up text, and sends none of your files. It exits with 1 if a check fails.

    Example: costscout doctor --backend bedrock
    """
    import asyncio

    from costscout.base.signals import SIGNALS
    from costscout.cli.config import Configuration
    from costscout.cli.progress import announce
    from costscout.workflows.doctor.checks import Doctor

    settings = Configuration(flags).settings
    if not settings.is_live:
        raise UserError("your settings say `offline` or name a script, so there is no model to check")
    examiner = Doctor(settings, partial(announce, ""))
    with SIGNALS.deferred():
        asyncio.run(SIGNALS.interruptible(examiner.examine()))
    checks = examiner.checks.values()
    rows = [
        (
            each.name,
            each.status,
            with_options(FixableError(each.detail, options=[name for name in each.options if name != "concurrency"])),
        )
        for each in checks
    ]
    is_ready = all(each.status != "failed" for each in checks)
    if as_json:
        listed = [{"name": name, "status": status, "detail": detail} for name, status, detail in rows]
        show_json({"ok": is_ready, "checks": listed, "usage": examiner.usage.model_dump(mode="json")})
    else:
        show("\n".join(f"{_MARKS[status]:<8} {name:<10} {detail}" for name, status, detail in rows))
        cost = "of unknown price" if examiner.usage.cost_usd is None else f"USD {examiner.usage.cost_usd:.3f}"
        tell(f"Model use: {examiner.usage.tokens:,} tokens, {cost}")
    if not is_ready:
        raise Exit(1)
