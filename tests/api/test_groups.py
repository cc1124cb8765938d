from tests.rig import media
from tests.rig.waiting import eventually


def persons(service, camera):
    (result,) = service.frames(camera)
    return {round(head["x"] / 40): head["person"] for head in result["heads"] if head["person"]}


def test_cameras_of_a_group_share_people_until_the_gallery_is_erased(service, mediamtx, tmp_path):
    # Lower down stands a tripod, which the model takes for a third person.
    still = media.sample_frames(1)[0][120:328, 220:540]
    with mediamtx.publishing("hall", media.write_video(tmp_path / "hall.mp4", [still] * 25)) as url:
        service.add("door", url, group="hall")
        first = eventually(lambda: len(seen := persons(service, "door")) == 2 and seen, 60)
        service.add("till", url, group="hall")
        eventually(lambda: persons(service, "till") == first, 60)

        (group,) = service.http.get("/v1/groups").json()["items"]
        assert (group["cameras"], group["visitors"], group["remembered"]) == (
            ["door", "till"],
            2,
            2,
        )
        assert service.metric("headcount_unique_visitors", group="hall") == 2
        assert service.frames("till")[0]["visitors"]["count"] == 2

        assert service.http.delete("/v1/groups/hall/gallery").status_code == 204
        assert service.http.get("/v1/groups/hall").json()["since"] > group["since"]
        later = eventually(lambda: len(seen := persons(service, "door")) == 2 and seen, 60)
        assert min(later.values()) > max(first.values())

        for camera in ("door", "till"):
            service.http.patch(f"/v1/cameras/{camera}", json={"group": None})
        assert "visitors" not in service.frames("door")[0]
    assert service.http.delete("/v1/groups/hall/gallery").status_code == 404
    assert service.metric("headcount_unique_visitors") is None


def test_a_group_without_reid_is_refused(service):
    camera = {"id": "door", "url": "rtsp://127.0.0.1:1/", "group": "hall", "reid": False}
    (problem,) = service.http.post("/v1/cameras", json=camera).json()["detail"]
    assert problem["loc"][-1] == "group"
