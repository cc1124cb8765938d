from pydantic import Field

from headcount.settings.camera import AnalysisSettings, CameraSettings, Stage, settings_up_to
from headcount.store.protocols import Edit

URL = "rtsps://127.0.0.1:1/live"


def test_each_stage_depends_on_its_own_settings_and_on_those_of_the_earlier_ones():
    assert settings_up_to(Stage.FRAMING) == {"rotate", "aspect", "crop", "max_side"}
    assert settings_up_to(Stage.DETECTION) - settings_up_to(Stage.FRAMING) == {"fps", "threshold"}
    assert {"zones", "privacy", "alerts"}.isdisjoint(settings_up_to(Stage.CROSSINGS))
    assert settings_up_to(Stage.REPORTING) == AnalysisSettings.model_fields.keys()


def test_new_cameras_are_verified_and_stored_ones_keep_their_setting(site):
    class WithoutTheKey(CameraSettings):
        tls_verify: bool = Field(False, exclude=True)

    cameras = [
        CameraSettings(id="new", url=URL),
        CameraSettings(id="trusted", url=URL, tls_verify=False),
        WithoutTheKey(id="unsaid", url=URL),
    ]
    with site.store() as store:
        store.catalogue.change(lambda: Edit(cameras))
    with site.store() as store:
        verified = [each.settings.tls_verify for each in store.catalogue.cameras().values()]
    assert verified == [True, False, False]
