from headcount.settings.camera import AnalysisSettings, Stage, settings_up_to


def test_each_stage_depends_on_its_own_settings_and_on_those_of_the_earlier_ones():
    assert settings_up_to(Stage.FRAMING) == {"rotate", "aspect", "crop", "max_side"}
    assert settings_up_to(Stage.DETECTION) - settings_up_to(Stage.FRAMING) == {"fps", "threshold"}
    assert {"zones", "privacy", "alerts"}.isdisjoint(settings_up_to(Stage.CROSSINGS))
    assert settings_up_to(Stage.REPORTING) == AnalysisSettings.model_fields.keys()
