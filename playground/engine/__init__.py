"""The open session, and the calls that it makes to models."""
