"""Protobuf stubs, and the plumbing that both ends of a gRPC call share."""
