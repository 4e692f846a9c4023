"""The fields that FCM takes in a request to send."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

_Duration = Annotated[str, Field(pattern=r"^[0-9]+(\.[0-9]{1,9})?s$")]


class _Proto(BaseModel):
    """Google's JSON mapping: either spelling of a field, and no unknown ones."""

    model_config = ConfigDict(extra="forbid", alias_generator=to_camel, populate_by_name=True)


class _Options(_Proto):
    analytics_label: str = Field(default="", pattern=r"^[a-zA-Z0-9_.~%-]{0,50}$")


class _Notification(_Proto):
    title: str = ""
    body: str = ""
    image: str = ""


class _AndroidNotification(_Notification):
    body_loc_args: list[str] = []
    body_loc_key: str = ""
    bypass_proxy_notification: bool = False
    channel_id: str = ""
    click_action: str = ""
    color: str = Field(default="", pattern=r"^(#[0-9a-fA-F]{6})?$")
    default_light_settings: bool = False
    default_sound: bool = False
    default_vibrate_timings: bool = False
    event_time: str = ""
    icon: str = ""
    light_settings: dict[str, Any] = {}
    local_only: bool = False
    notification_count: int = Field(default=0, ge=-(2**31), lt=2**31)
    notification_priority: str = Field(
        default="", pattern=r"(?i)^PRIORITY_(UNSPECIFIED|MIN|LOW|DEFAULT|HIGH|MAX)$"
    )
    proxy: str = Field(
        default="", pattern=r"(?i)^(PROXY_UNSPECIFIED|ALLOW|DENY|IF_PRIORITY_LOWERED)$"
    )
    sound: str = ""
    sticky: bool = False
    tag: str = ""
    ticker: str = ""
    title_loc_args: list[str] = []
    title_loc_key: str = ""
    vibrate_timings: list[_Duration] = []
    visibility: str = Field(
        default="", pattern=r"(?i)^(VISIBILITY_UNSPECIFIED|PRIVATE|PUBLIC|SECRET)$"
    )


class _Android(_Proto):
    collapse_key: str = ""
    priority: Literal["normal", "high", "NORMAL", "HIGH"] = "normal"
    ttl: _Duration = "2419200s"
    restricted_package_name: str = ""
    data: dict[str, str] = {}
    notification: _AndroidNotification = _AndroidNotification()
    fcm_options: _Options = _Options()
    direct_boot_ok: bool = False
    bandwidth_constrained_ok: bool = False
    restricted_satellite_ok: bool = False


class _ApnsOptions(_Options):
    image: str = ""


class _Apns(_Proto):
    headers: dict[str, str] = {}
    payload: dict[str, Any] = {}
    fcm_options: _ApnsOptions = _ApnsOptions()
    live_activity_token: str = ""


class _WebpushOptions(_Options):
    link: str = ""


class _Webpush(_Proto):
    headers: dict[str, str] = {}
    data: dict[str, str] = {}
    notification: dict[str, Any] = {}
    fcm_options: _WebpushOptions = _WebpushOptions()


class FcmMessage(_Proto):
    name: str = ""
    token: str = ""
    fid: str = ""
    topic: str = Field(default="", pattern=r"^[a-zA-Z0-9_.~%-]*$")
    condition: str = ""
    data: dict[str, str] = {}
    notification: _Notification = _Notification()
    android: _Android = _Android()
    android_v2: dict[str, Any] = {}
    apns: _Apns = _Apns()
    webpush: _Webpush = _Webpush()
    fcm_options: _Options = _Options()


class SendRequest(_Proto):
    message: FcmMessage
    validate_only: bool = False
