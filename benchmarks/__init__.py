"""The measurements behind the manual's figures. README.md beside this file has their method."""
