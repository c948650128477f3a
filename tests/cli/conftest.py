from tests.service.conftest import board

__all__ = ["board"]
