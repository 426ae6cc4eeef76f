from click.testing import CliRunner

from pagefault.cli.alerts import command
from tests.diagnosis.alerts.webhook import SECRET, Webhook


def test_it_tries_a_url():
    with Webhook() as hook:
        result = CliRunner().invoke(command, ["test", hook.url])
    assert (result.exit_code, [alert["title"] for alert in hook.received]) == (0, ["pagefault: test alert"])


def test_it_tries_every_configured_destination_and_names_the_one_that_fails(home):
    with Webhook() as good, Webhook() as bad:
        bad.status = 403
        (home / "config.toml").write_text(f'[alerts.destinations]\nops = "{bad.url}"\nteam = "{good.url}"')
        result = CliRunner().invoke(command, ["test"])
    assert (result.exit_code, result.stdout) == (1, "✗ ops: it answered with status 403\n✓ team: sent\n")
    assert SECRET not in result.output


def test_it_says_what_to_give_it():
    assert "give a URL" in str(CliRunner().invoke(command, ["test"]).exception)
