from django.urls import path

from accounts import sso, views

app_name = "accounts"
urlpatterns = [
    path("sign-in/", views.sign_in, name="sign_in"),
    path("sign-out/", views.sign_out, name="sign_out"),
    path("sso/", sso.start, name="single_sign_on"),
    path("sso/callback/", sso.finish, name="sso_callback"),
    path("me/", views.account, name="account"),
    path("me/password/", views.change_password, name="change_password"),
    path("tokens/<int:token_id>/revoke/", views.revoke_token, name="revoke_token"),
    path("users/", views.users, name="users"),
    path("users/new/", views.edit_user, name="add_user"),
    path("users/<int:user_id>/", views.edit_user, name="edit_user"),
    path("audit/", views.audit_trail, name="audit"),
]
