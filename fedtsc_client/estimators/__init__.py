"""The public classes. They check their input, run a job, and predict from its fitted parts."""
