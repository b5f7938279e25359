"""The paper's own case: a fixed camera and a moving light."""
