from tests.datadir.conftest import folder, talk

__all__ = ["folder", "talk"]
