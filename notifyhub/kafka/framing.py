"""What Schema Registry's serializers put around a value. The registry itself is never asked."""

from notifyhub.api.problems import Problem

# By first byte, the size of that byte plus the schema's id. The second form holds a GUID.
PREFIX_SIZES = {b"\x00": 5, b"\x01": 17}
ID_HEADER = "__value_schema_id"  # holds the prefix, which the value then lacks
NOT_JSON = (
    "It is framed by Schema Registry, and is not a JSON object. Avro and Protobuf are not read: "
    "publish it with the JSON Schema serializer, or as plain JSON."
)


def unframed(value: bytes, *, id_in_header: bool) -> bytes:
    size = PREFIX_SIZES.get(value[:1], 0)
    if value[size:].lstrip().startswith(b"{"):
        return value[size:]
    is_wide_json = value.lstrip(b"\x00").startswith(b"{\x00")  # UTF-16 may start with a zero too
    if (size or id_in_header) and not is_wide_json:
        raise Problem(400, "malformed_json", errors={"body": NOT_JSON})
    return value
