"""The few fields of GitHub's objects that we use."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import AliasPath, BaseModel, ConfigDict, Field


@dataclass(frozen=True)
class Access:
    repository: str
    api_url: str
    graphql_url: str
    token: str = field(repr=False)


class _Partial(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, validate_by_name=True)


class Payload(_Partial):
    """An event. It only says where to look: what is owed comes from GitHub's present state."""

    action: str = ""
    pull: int | None = Field(None, validation_alias=AliasPath("pull_request", "number"))
    sender: str = Field("", validation_alias=AliasPath("sender", "login"))


class Pull(_Partial):
    number: int
    state: str
    draft: bool = False
    title: str
    body: str | None = None
    author: str = Field("ghost", validation_alias=AliasPath("user", "login"))
    head: Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$", validation_alias=AliasPath("head", "sha"))]
    head_repository: str | None = Field(None, validation_alias=AliasPath("head", "repo", "full_name"))
    """None if the fork was deleted."""
    base_branch: str = Field(validation_alias=AliasPath("base", "ref"))
    repository: str = Field(validation_alias=AliasPath("base", "repo", "full_name"))
    repository_url: str = Field(validation_alias=AliasPath("base", "repo", "html_url"))
    default_branch: str = Field(validation_alias=AliasPath("base", "repo", "default_branch"))

    @property
    def from_fork(self) -> bool:
        return self.head_repository != self.repository


class PostedReview(_Partial):
    author: str = Field("ghost", validation_alias=AliasPath("user", "login"))
    body: str | None = None
    state: str
    url: str = Field(validation_alias="html_url")


class InlineComment(_Partial):
    path: str
    lines: tuple[int, int]
    """The first and the last, in the new file."""
    body: str


class DraftReview(_Partial):
    commit: str
    body: str
    comments: tuple[InlineComment, ...] = ()
