"""Lists and their members."""

from rest_framework import serializers

from notifyhub.api.serializers.fields import Identifier, Items, Moment, Strict
from notifyhub.campaigns.lists import MOST_ADDED


class ListSerializer(Strict):
    name = serializers.CharField()
    created_at = Moment()


class ListQuerySerializer(Strict):
    user_id = Identifier(required=False, help_text="Only the lists that this user is in.")


class MemberSerializer(Strict):
    user_id = serializers.CharField()


class NewMembersSerializer(Strict):
    user_ids = Items(child=Identifier(), max_length=MOST_ADDED)


class MembersAddedSerializer(Strict):
    name = serializers.CharField()
    added = serializers.IntegerField(help_text="How many were not members yet.")
