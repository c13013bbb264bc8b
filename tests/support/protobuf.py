"""Writes protobuf messages, such as pprof profiles."""


def message(*fields):
    """Protobuf, from pairs of a field's number and either a number or bytes."""
    def varint(value):
        value %= 2**64
        return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)
    return b"".join(varint(number << 3) + varint(value) if isinstance(value, int)
                    else varint(number << 3 | 2) + varint(len(value)) + value
                    for number, value in fields)
