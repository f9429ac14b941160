from kobench.backends.cluster import Cluster as Cluster
