"""What a provider needs if its receipts and replies are to reach us."""

from django.conf import settings

from notifyhub.providers.adapter import Adapter

# The options that verify a vendor's requests, and where their values come from.
KEYS = {
    "webhook_public_key": "the verification key of the signed event webhook",
    "signature_secret": "the account's signature secret, with its `signature_method`",
    "auth_token": "the account's primary auth token",
}
MAKE_IT_PUBLIC = (
    "Set NOTIFYHUB_PUBLIC_URL (for `notifyhub dev`, --public-url) to an https address "
    "that the internet can reach, and restart."
)


def posts_receipts(provider: Adapter) -> bool:
    return type(provider).parse_receipts is not Adapter.parse_receipts


def posts_replies(provider: Adapter) -> bool:
    return type(provider).parse_inbound is not Adapter.parse_inbound


def obstacle(provider: Adapter) -> tuple[str, str] | None:
    """Why the vendor's hooks cannot be received, and the fix. None if they can."""
    if not provider.reaches_hooks:
        return f"the vendor cannot call {settings.PUBLIC_URL}", MAKE_IT_PUBLIC
    if (option := _key_option(provider)) and not getattr(provider.options, option):
        return f"`{option}` is not set", f"{key_fix(provider)} {hook_fix(provider)}"
    return None


def obstacle_to_receipts(provider: Adapter) -> tuple[str, str] | None:
    if (found := obstacle(provider)) or provider.has_receipts:
        return found
    cause = f"its messages cannot name {provider.hook_url} as their callback"
    return cause, "Shorten the public URL or the provider's name."


def key_fix(provider: Adapter) -> str:
    option = _key_option(provider)
    wanted = f"`{option}` to {KEYS[option]}" if option else "its signing key"
    return f"In {settings.PROVIDERS_FILE}, set {wanted}, and restart `notifyhub serve`."


def hook_fix(provider: Adapter) -> str:
    return f"The vendor must post its events, signed, to exactly {provider.hook_url}."


def _key_option(provider: Adapter) -> str:
    return next((name for name in KEYS if name in provider.options_model.model_fields), "")
