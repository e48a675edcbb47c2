"""What one run gives to every source."""

from msgspec import Struct

from undrift.cluster.connect import Clusters
from undrift.model.policy import Policy
from undrift.sources.options import Sources


class Session(Struct, eq=False):
    """The sources that the user named, the way to the clusters, and the policy."""

    sources: Sources
    clusters: Clusters
    # The daemon replaces it when the policy file is edited.
    policy: Policy
    # The run is `adopt`, which may edit an app's own manifest in the checkout.
    editing: bool = False
