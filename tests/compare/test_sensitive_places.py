from tests.support.samples import deployment
from undrift.compare.masking import Mask
from undrift.model.objects import Ref
from undrift.model.paths import parse_path

POD = "spec.template.spec.containers[name=app]"


def test_a_hidden_place_is_masked_from_any_depth_and_wherever_its_item_has_moved():
    live = deployment()
    hidden = [parse_path(f"{POD}.args[1]"), parse_path(f"{POD}.env[name=MODE].value")]
    mask = Mask(Ref.of(live), live, hidden=hidden)
    [container] = mask.value((), live)["spec"]["template"]["spec"]["containers"]
    assert container["args"] == ["***", "***"]
    assert [each["value"] for each in container["env"]] == ["eu", "***"]
    assert mask.value(parse_path(f"{POD}.args[2]"), "80") == "***"
    assert mask.value(parse_path(f"{POD}.env[name=REGION].value"), "eu") == "eu"
    assert live == deployment()
