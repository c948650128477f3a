"""A MAVLink 2 tracking camera, with pymavlink's `common` dialect as the codec."""
