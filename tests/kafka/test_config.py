import pytest
from confluent_kafka import KafkaException
from django.core.management import CommandError, call_command

from notifyhub.core.configfile import ConfigError
from notifyhub.kafka.clients import Writer, open_consumer
from notifyhub.kafka.config import load_config

FILE = """\
topics:
  rides: {producer: dispatch}
client:
  bootstrap.servers: 127.0.0.1:9
"""  # no test here gets as far as connecting


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "kafka.yaml").write_text(text)
        return tmp_path / "kafka.yaml"

    return write


def test_options_keep_their_spelling_and_take_secrets_from_the_environment(file, monkeypatch):
    monkeypatch.setenv("KAFKA_PASSWORD", "s3cret: #1")
    more = "  sasl.password: ${KAFKA_PASSWORD}\n  linger.ms: 5\n  enable.idempotence: false\n"

    config = load_config(file(FILE + more))

    assert list(config.client.values())[1:] == ["s3cret: #1", "5", "false"]
    assert "s3cret" not in repr(config)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("topics: {rides: {producer: a}}\nclient: {}", "bootstrap.servers.*is required"),
        (FILE + "consumer: {enable.auto.commit: true}", "line 5.*set by NotifyHub"),
        (FILE + "results_topic: rides", "line 5.*feed on itself"),
        (FILE + "result_topic: results", "line 5.*results_topic"),
        (FILE + "  sasl.password: ${NO_SUCH_VARIABLE}", "NO_SUCH_VARIABLE is not set"),
        (FILE.replace("rides", "^rides.*"), "line 2.*letters, digits"),
        (FILE.replace("}", ", carries: events}"), "line 2.*carries.*event"),
        (FILE.replace("}", ", fields: [send_at]}"), "line 2.*fields.*tenant"),
        (FILE.replace("}", ", carries: event, fields: [actor]}"), "line 2.*with no `carries`"),
    ],
)
def test_a_mistake_names_its_place(file, text, message):
    with pytest.raises(ConfigError, match=message):
        load_config(file(text))


def test_a_topic_carries_one_action_or_several(file):
    for given, read in (("event", ["event"]), ("[event, broadcast]", ["event", "broadcast"])):
        config = load_config(file(FILE.replace("}", f", carries: {given}}}")))
        assert config.topics["rides"].carries == read


@pytest.mark.parametrize("client", [open_consumer, Writer])
@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("  security.protocol: ssl\n  ssl.ca.location: /no/such/ca.pem", "ssl.ca.location"),
        ("  security.protocol: sasl_ssl\n  sasl.mechanism: SCRAM-SHA-512", "sasl.username"),
    ],
)
def test_tls_and_sasl_options_reach_both_clients(file, client, options, complaint):
    with pytest.raises(KafkaException, match=complaint):
        client(load_config(file(FILE + options)))


@pytest.mark.parametrize("mechanism", ["GSSAPI", "AWS_MSK_IAM"])
def test_the_wheel_lacks_the_mechanisms_that_the_manual_says(file, mechanism):
    options = f"  security.protocol: sasl_ssl\n  sasl.mechanism: {mechanism}"
    with pytest.raises(KafkaException, match=f"SASL mechanism:? {mechanism}"):
        open_consumer(load_config(file(FILE + options)))


def test_the_command_says_what_is_missing(file):
    with pytest.raises(CommandError, match="Set NOTIFYHUB_KAFKA"):
        call_command("consume")
    with pytest.raises(CommandError, match="no topic 'ride': rides"):
        call_command("consume", "ride", config=file(FILE))
