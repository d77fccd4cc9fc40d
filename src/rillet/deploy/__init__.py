"""Models on microcontrollers: firmware folders and emulated boards."""
