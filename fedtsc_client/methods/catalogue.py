"""Every record, by name."""

from types import ModuleType
from typing import Any

from fedtsc_client.discovery import modules_of
from fedtsc_client.errors import DataError
from fedtsc_client.methods import companions, families, heads
from fedtsc_client.methods.records import CompanionRecord, FamilyRecord, HeadRecord
from fedtsc_client.wire import fedtsc_pb2 as pb


def _records_in(package: ModuleType) -> dict[str, Any]:
    records = {module.RECORD.name: module.RECORD for module in modules_of(package)}
    return {name: records[name] for name in pb.Method.DESCRIPTOR.fields_by_name if name in records}


FAMILIES: dict[str, FamilyRecord] = _records_in(families)
HEADS: dict[str, HeadRecord] = _records_in(heads)
COMPANIONS: dict[str, CompanionRecord] = _records_in(companions)

# What an owner's terms allow by name.
METHODS = (*FAMILIES, *COMPANIONS)
# The model of several families.
ENSEMBLE = "ensemble"


def usual_spelling(name: str) -> str:
    return next((record.name for record in FAMILIES.values() if name in record.also_called), name)


def decode_part(message: pb.Part) -> Any:
    for record in (*FAMILIES.values(), *HEADS.values(), *COMPANIONS.values()):
        for part in record.parts:
            if part.kind == message.kind:
                return part.decode(message)
    raise DataError(f"this version of FedTSC does not know the model part {message.kind!r}")
