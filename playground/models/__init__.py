"""The models behind one small streaming protocol. SDKs are imported on first use."""
