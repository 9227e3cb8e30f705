"""The detector. Every value here is made up, and put together at run time so that no scanner takes it for real."""

import random
import re
import string
from base64 import b64encode

import pytest

from agent_assistant.base.secret_files import private_values, secrets_in_environment, secrets_in_file
from agent_assistant.base.secret_paths import is_secret
from agent_assistant.base.secrets import _is_worth_a_scan, find_secrets, hide_secrets, hide_values

RANDOM = "q7Lm2Xv9Kd4Rt8Wz1Nb6Hc3Jf5Pg0Ys2Ua7E"
GITHUB = "ghp" + "_" + RANDOM
HEADER = "-----BEGIN RSA " + "PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("see {} there", GITHUB),
        ("id {}.", "AKIA" + "Q3ZT7K2MXW5PLB6N"),
        ('password = "{}"', "tr0ub4dor&3x"),
        ('{{"clientSecret": "{}"}}', RANDOM),
        ('{{\\"api_key\\": \\"{}\\"}}', RANDOM),
        ("api_key: str = '{}'", RANDOM),
        ("  token: {}\r\n", RANDOM),
        ("curl --api-key={} x", RANDOM),
        ("https://example.com/?access_token={}&page=2", RANDOM),
        ("deploy --password {} --yes", RANDOM),
        ("define('DB_PASSWORD', '{}');", RANDOM),
        ("<password>{}</password>", RANDOM),
        ("- name: API_KEY_PROD\n  value: {}\n", RANDOM),
        ('SECRET = b"{}"', RANDOM),
        ("  - SECRET_KEY={}\n", "l=xy%r%9$)8ute)6jk#u=fk!@*1&2jw0w!(qf"),
        ("Authorization: Bearer {}", RANDOM),
        ("postgres://app:{}@localhost/app", "s3cr@t-one"),
        (HEADER + "\n+{}\n+-----END", RANDOM * 2),
        ('"key": "' + HEADER + '\\n{}\\n-----END"', RANDOM * 2),
        (HEADER + "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES,00\n\n{}\n", RANDOM * 2),
    ],
)
def test_the_value_is_hidden_and_the_rest_stays(template, value):
    [secret] = find_secrets(template.format(value))
    hidden = hide_secrets(template.format(value))
    assert hidden == template.format(f"[hidden: {secret.kind}]") == hide_secrets(hidden, [secret])


@pytest.mark.parametrize(
    "text",
    [
        "jest --passWithNoTests 2>&1",
        '"integrity": "sha512-' + RANDOM * 2 + '=="',
        'checksum = "' + "9f8b2c71" * 8 + '"',
        "uses: actions/checkout@" + "8f4b7f84" * 5,
        "token = os.environ['GITHUB_TOKEN']\npassword: ${DB_PASSWORD}\napi_key = 'your-api-key-12345'",
        "token = parse_token2(line)\nmax_tokens = 100000000\ncache_key = 'a1b2c3d4e5f6'\nsecret = self.oauth2Secret",
        "sign({ privateKey: ed25519Key, token: oauth2Token })",
        '{"objectKey": "' + "9f8b2c71" * 4 + '", "token_hash": "' + "9f8b2c71" * 4 + '"}',
        "https://user:password@example.com http://{user}:{pw}@host http://localhost:8080/@me",
        f'if text.startswith("{HEADER}"):\n    # see https://example.com/docs/security/formats/keys/pem/loading/rsa',
    ],
)
def test_hashes_flags_references_and_code_are_no_secrets(text):
    assert find_secrets(text) == []


def test_a_word_that_is_a_password_in_a_url_is_hidden_only_there():
    assert hide_secrets("import shop  # redis://:shop@db") == "import shop  # redis://:[hidden: password in a URL]@db"


@pytest.mark.parametrize(
    ("path", "template"),
    [
        (".env", "DB_PASSWORD={}\n"),
        ("api/.ENV.local", "\ufeff# ours\r\nexport STRIPE_KEY='{}' # live\r\n"),
        (".env", "# OLD_TOKEN={}\n"),
        (".netrc", "machine example.com login me password {}\n"),
        (".pgpass", "localhost:5432:app:me:{}\n"),
        (".npmrc", "//registry.example.com/:_authToken={}\n"),
        (".pypirc", "[pypi]\npassword = {}\n"),
        ("config/master.key", "{}\n"),
        ("terraform.tfstate", '{{\n "password": "{}",\n "region": "west"\n}}'),
    ],
)
def test_in_a_file_of_credentials_a_value_needs_no_shape(path, template):
    assert secrets_in_file(path, template.format("correcthorse"))[0].value == "correcthorse"
    assert secrets_in_file("notes.txt", template.format("correcthorse")) == []


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        ("SECRET_KEY='k7$(z@9v!x2m#q8w^r5t'", "k7$(z@9v!x2m#q8w^r5t"),
        ("SESSION_SECRET=/h3Yr2mXv9Lp/3fGh1Jk", "/h3Yr2mXv9Lp/3fGh1Jk"),
        (r'DB_PASSWORD="w8Qr\$2mXv"', "w8Qr$2mXv"),
        ('MAIL_PASSWORD="${MAIL_PASSWORD:-r9Ir2mXv}"', "r9Ir2mXv"),
        (f"RPC_URL=https://rpc.example.com/v2/{RANDOM}", RANDOM),
        ("DATABASE_URL=postgres://app:e6Ur/2mXv@db/app", "e6Ur/2mXv"),
        (f"ANYTHING={RANDOM}", RANDOM),
        (f"TOKEN={RANDOM}", RANDOM[:20]),
        (f"TOKEN={RANDOM}", b64encode(RANDOM.encode()).decode()),
        ('DB_PASS="w8&2m\'Xv<9"', "w8&amp;2m&#x27;Xv&lt;9"),
    ],
)
def test_a_value_from_an_env_file_is_hidden_as_programs_print_it(line, printed):
    assert re.fullmatch(r"got \[hidden: [\w ]+\]", hide_values(f"got {printed}", secrets_in_file(".env", line)))


def test_plain_settings_are_hidden_in_their_env_file_and_nowhere_else():
    text = "NODE_ENV=production\nPORT=3000\nDB_USER=shopdb\nDB_PASSWORD=shopdb\nPATH=$(pwd)/bin\nURL=http://localhost\n"
    assert secrets_in_file(".env", "MODEL=gpt-4o-mini\nCHARSET=utf8mb4\nTOKEN_LIMIT=100000\nKEY_FILE=a1b2.pem") == []
    assert secrets_in_file(".env", text) == []
    assert hide_values(text, private_values(".env", text)).count("[hidden") == 3
    assert private_values(".env.example", text) == []


def test_variables_count_by_their_names_and_in_every_spelling():
    ordinary = {"PWD": "/home/me", "SSH_AUTH_SOCK": "/tmp/a1b2c3d4", "GPG_KEY": "A035C8C19219BA82", "USE_AUTH": "true"}
    assert list(secrets_in_environment(ordinary | {"TOKENIZERS_PARALLELISM": "disabled", "API_KEY": "dummy"})) == []
    for name in ("DB_PASS", "SSHPASS", "API_KEYS", "API_KEY_PROD", "AWS_BEARER_TOKEN_BEDROCK"):
        values = {secret.value for secret in secrets_in_environment({name: 'p4"ss/word'})}
        assert values >= {'p4"ss/word', 'p4\\"ss/word', "p4%22ss%2Fword"}


def test_files_of_credentials_are_known_by_name_in_any_folder_and_letter_case():
    assert all(map(is_secret, [".env", "api/.ENV.local", "prod.env", "keys/id_ed25519", "a/Server.PEM", ".ssh/config"]))
    assert not any(map(is_secret, ["env.py", "src/environment.ts", "docs/keys.md", "monkey"]))


def test_a_long_name_of_plain_words_loads_no_scanner_and_a_key_does():
    names = "npx @upstash/context7-mcp, react19-commander, api/v2/user_settings or DynamicOperationRequestFailure"
    assert not _is_worth_a_scan(names)
    assert _is_worth_a_scan("glpat-" + "xQmZ" * 5), "a provider's prefix is enough"
    pick = random.Random(0)
    for alphabet in ("0123456789abcdef", string.ascii_lowercase + string.digits, string.ascii_letters + string.digits):
        keys = ("".join(pick.choices(alphabet, k=length)) for length in (24, 32, 40) for _ in range(1000))
        assert all(_is_worth_a_scan(f"{names} live_{key}") for key in keys if re.search(r"\d", key))
