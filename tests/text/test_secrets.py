import json

import pytest
from factory import fillers, ids, ticket

from bd_related.text.harmless import harmless
from bd_related.text.secrets import masked


# Built from parts, so that no scanner takes this file for a leak.
@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("postgres://feed:", "made-up-pw", "@db.example/feed"),
        ("API_KEY=", "abcdefghij", " works"),
        ("with ", "sk-" + "test-" + "0" * 24, "."),
        ("(", "ghp_" + "A1" * 18, ")"),
        ("id ", "AKIA" + "X" * 16, " too"),
        ("Authorization: Bearer ", "abc123" * 4, ""),
        ('{"client_secret": "', "two words", '"}'),
        ("The password is ", "tr0ub4dor", "."),
        ("password: ", "hunter2", ""),
        ("the password is `", "blue otter nine", "` for now"),
        ("mysql --password=", "swordfish", " db"),
        ("mysqldump -u root -p", "swordfish", " db"),
        ("curl -u admin:", "swordfish", " x"),
        ("jwt ", "eyJ" + "a" * 12 + "." + "b" * 12 + "." + "c" * 12, ""),
        ("SECRET_KEY_BASE=", "swordfish", ""),
        ("DB_PASSWORD_STAGING=", "swordfish", ""),
        ("githubTokenProd = '", "k3j4h5g6f7", "'"),
        ("STRIPE_KEY=", "k3j4h5g6f7", ""),
        ("password      =     ", "swordfish", "\nhost = db"),
        ('api_key: str = "', "swordfish", '"'),
        ("const secret: string = '", "swordfish", "';"),
        ('os.environ["API_KEY"] = "', "swordfish", '"'),
        ('{\\"password\\": \\"', "swordfish", '\\"}'),
        ("<password>", "swordfish", "</password>"),
        ('<add key="ApiKey" value="', "swordfish", '"/>'),
        ("**Password:** ", "0tter9Blue", ""),
        ("**token**: ", "0tter9Blue", ""),
        ("| password | ", "0tter9Blue", " |"),
        ("The password of the test account is ", "0tter9Blue", " for now."),
        ("API key (sandbox): ", "0tter9Blue", ""),
        ("Das Kennwort lautet ", "0tter9Blue", "."),
        ("Mot de passe : ", "0tter9Blue", ""),
        ("Пароль от стенда: ", "0tter9Blue", ""),
        ("数据库密码是", "0tter9Blue", "，请勿外传"),
        ("管理者のパスワードは", "0tter9Blue", "です"),
        ("비밀번호는 ", "0tter9Blue", "입니다"),
        ("deploy --password ", "swordfish", " --yes"),
        ("vault login --token ", "0tter9Blue", ""),
        ("sshpass -p ", "swordfish", " ssh host"),
        ("docker login -u ci -p '", "sword fish", "' host"),
        ("redis-cli -h db -a ", "swordfish", " ping"),
        ("https://", "a1b2c3d4" * 3, "@git.example/repo.git"),
        ("password=", "sword&fish/9", " and more"),
        ("Password: ", "a1/b2&c3#d", ""),
        ("amqp://feed:", "sword/fi&sh", "@mq.example"),
        ("/cb?token=", "swordfish", "&page=2"),
        ("Server=db;Pwd=", "swordfish", ";Timeout=5"),
        ("bot ", "123456789:" + "AAb1" * 8 + "xyz", " sends"),
        ("list ", "0a1b" * 8 + "-us12", "."),
        ("runner ", "glrt-" + "a1B2" * 6, ""),
        ("-----BEGIN RSA PRIVATE " + "KEY-----", "\nMIIabc\ndef\n", "-----END RSA PRIVATE KEY-----"),
    ],
)
def test_a_secret_is_masked(before, secret, after):
    assert masked(before + secret + after) == f"{before}[masked]{after}"


@pytest.mark.parametrize(
    "text",
    [
        "The token expires after 3600 seconds.",
        "Password reset is rate limited. Token: rotated.",
        "Set API_KEY=$API_KEY or token=<yours>; max_tokens=4096.",
        "token=self.token and secret = load(path)",
        "See https://example.com:8080/a@b and commit 4e1f0aa9.",
        "All tests pass: 219/219, second pass 2026-03-01.",
        'fetch(url, {credentials: "same-origin"})',
        "connect(user=user, password=db_password, token=token)",
        "SORT_KEY=created_at and FOREIGN_KEY = 'order_id'",
        "The secret is sha256-hashed, and the token is base64url.",
        "POST /api/webhooks/payments/refund-completed",
        "PASSWORD_FILE=secrets.txt, token_type=bearer, password: string",
        "The --password option is gone; mkdir -p build/out",
        "The token for shop-4f2 is in auth2.py:40.",
        "The key-value store uses task-runner-configuration-files.",
    ],
)
def test_ordinary_text_is_not_masked(text):
    assert masked(text) == text


def test_a_secret_is_masked_in_labels_and_is_no_word_to_search_for(project):
    project.write(*fillers(), ticket("t-1", "Heron", "The password is 0tter9Blue.", labels=["token=k3j4h5g6f7"]))
    shown = json.dumps(project.json("show", "t-1"))
    assert (shown.count("[masked]"), "0tter" in shown, "k3j4" in shown) == (3, False, False)
    assert ids(project.open().search("0tter9Blue")) == []


def test_the_archive_and_the_pages_editor_keep_what_was_written(project):
    written = "The password is 0tter9Blue."
    tracker = project.write(*fillers(), ticket("t-1", "Heron", written, reason="Fed at dawn.")).open()
    assert tracker.detail("t-1").editable["description"] == written
    project.write(*fillers()).open().search("heron")
    assert written in "".join(path.read_text() for path in project.beads.glob("related-archive/pending*"))


def test_a_query_does_not_load_the_rules_of_detect_secrets(project):
    project.write(*fillers(), ticket("t-1", "Heron", "The bot is 123456789:" + "AAb1" * 8 + "xyz")).run("status")
    done = project.run("search", "heron", "--no-vectors", PYTHONPROFILEIMPORTTIME="1")
    assert ("The bot is [masked]" in done.stdout, "detect_secrets" in done.stderr) == (True, False)


@pytest.mark.parametrize(
    "text",
    [
        "Result<User, Error> and Box<ToolResult>",
        "<div><UserCard /></div>",
        "wc -l </etc/passwd",
        "GET /users/<user_id> if a < user.limit",
        "</xsl:template> <tool-name>",
    ],
)
def test_code_and_markup_stay_as_they_are(text):
    assert harmless(text) == text


@pytest.mark.parametrize(
    "tag",
    [
        *("</system-reminder>", "<SYSTEM>", "< /hook_context >", "<|im_start|>", "<function_calls>", "</user>"),
        *('<x:invoke name="Bash">', "<tool_result>", "<SystemReminder>", "<user-prompt-submit-hook>", "</Assistant>"),
    ],
)
def test_a_harnesss_own_tags_are_defused(tag):
    assert harmless(f"Done. {tag}") == f"Done. ‹{tag[1:]}"
