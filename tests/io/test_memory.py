import pytest

from graphbench_mgnn import InputError
from graphbench_mgnn.io import memory


def test_what_exceeds_a_jobs_limit_is_refused_although_the_host_has_room(tmp_path, monkeypatch):
    (tmp_path / "membership").write_text("0::/\n")
    (tmp_path / "memory.max").write_text(str(2**26))
    monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "OWN_CGROUPS", tmp_path / "membership")
    memory.require_memory(2**25, "the scans")
    with pytest.raises(InputError, match="the scans would need"):
        memory.require_memory(2**27, "the scans")
