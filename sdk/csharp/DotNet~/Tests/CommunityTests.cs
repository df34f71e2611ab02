// Logins and all that a login has outside its rooms, against the real server.

using System.Linq;

namespace Innkeep.Tests;

internal static class CommunityTests
{
    public static void AGuestBecomesAnAccountAndLooksAfterIt()
    {
        using var stage = new Stage();
        var ann = stage.Connect(options => options.Name = "Ann");
        stage.Wait(ann.Account.RegisterAsync(password: "a long password"));
        stage.Wait(ann.Account.SetProfileAsync(new ValueMap { ["hat"] = "red" }));
        Check.That(ann.Account.Exists && ann.Role == "player" && stage.Wait(ann.Account.DetailsAsync()).HasPassword);
        Check.Equal(stage.Wait(ann.FindUsersAsync(new ValueList { "profile.hat", "==", "red" })).Single().Id,
            ann.User.Id);
        string token = stage.Wait(ann.Account.ChangePasswordAsync("a long password", "another password"));
        stage.Wait(ann.CloseAsync());

        var again = stage.Connect(options => options.Token = token);
        Check.Equal(again.User.Id, ann.User.Id);
        Check.That(stage.Wait(again.Account.LoginHistoryAsync())[0].At > 0);
        Check.Equal(stage.Wait(again.Account.ExportAsync())["account"]["name"], "Ann");
        stage.Wait(again.Account.RevokeTokenAsync(token));
        stage.Wait(again.Account.RevokeAllTokensAsync());
        Check.Equal(stage.Refusal(stage.Make(options => options.Token = token).ConnectAsync()), "bad_token");
        string? end = null;
        again.Closed += error => end = error?.Code;
        stage.Wait(again.Account.DeleteAsync("another password"));
        stage.Until(() => end == "account_deleted");
        Check.Equal(stage.Connect(options =>
            (options.Platform, options.Data) = ("steam", new ValueMap { ["ticket"] = "7" })).User.Name, "steam 7");
    }

    public static void FriendListsStayCurrent()
    {
        using var stage = new Stage();
        var (ann, bob) = (stage.Account("Ann"), stage.Account("Bob"));
        stage.Wait(ann.Friends.LoadAsync());
        Check.Equal(stage.Wait(bob.Friends.AddByNameAsync("Ann")).State, "outgoing");
        stage.Until(() => ann.Friends.Lists!.Incoming.Count == 1);
        stage.Wait(ann.Friends.AddAsync(bob.User.Id));
        stage.Wait(bob.Friends.SetPresenceAsync("fishing"));
        stage.Until(() => ann.Friends.Lists is { Incoming: [], Friends: [{ Status: "fishing" }] });
        string? said = null;
        ann.ChatReceived += chat => said = $"{chat.From.Name}: {chat.Text}";
        stage.Wait(bob.ChatAsync(ann.User.Id, "Hi"));
        stage.Until(() => said == "Bob: Hi");
        stage.Wait(bob.Friends.RemoveAsync(ann.User.Id));
        stage.Wait(ann.Friends.BlockAsync(bob.User.Id));
        Check.That(ann.Friends.Lists is { Friends: [], Blocked: [_] });
        stage.Wait(ann.Friends.UnblockAsync(bob.User.Id));
        Check.Equal(ann.Friends.Lists!.Blocked.Count, 0);
    }

    public static void AnOwnedRoomIsListedJoinedEditedAndClosed()
    {
        using var stage = new Stage();
        var (ann, bob) = (stage.Account("Ann"), stage.Account("Bob"));
        var list = stage.Wait(bob.WatchRoomsAsync("cards"));
        var table = stage.Wait(ann.CreateRoomAsync("table", title: "High", maxUsers: 3));
        stage.Wait(table.EditAsync(title: "Low"));
        stage.Until(() => list.Rooms is [{ Title: "Low", MaxUsers: 3 }]);
        Check.Equal(stage.Wait(bob.ListRoomsAsync(type: "table")).Single().Owner, ann.User.Id);
        stage.Wait(stage.Wait(bob.QuickJoinAsync(group: "cards")).LeaveAsync());
        var seat = stage.Wait(bob.JoinCodeAsync(table.Info!.Code!, spectate: true));
        stage.Wait(seat.SwitchSeatAsync(spectate: false));
        string? left = null;
        seat.Left += (reason, message) => left = $"{reason} {message}";
        stage.Wait(table.RemoveUserAsync(bob.User.Id, "rude"));
        stage.Until(() => left == "kicked rude");
        stage.Wait(table.InviteAsync(bob.User.Id));
        stage.Until(() => bob.Invitations.Waiting.Count == 1);
        Check.Equal(stage.Wait(bob.Invitations.AcceptRoomAsync(bob.Invitations.Waiting[0])).Id, table.Id);
        stage.Wait(table.CloseAsync());
        stage.Until(() => list.Rooms.Count == 0 && bob.Rooms.Count == 0);
    }

    public static void APartyQueuesAndATakeoverKnowsAllOfIt()
    {
        using var stage = new Stage();
        var (ann, bob, cy) = (stage.Account("Ann"), stage.Account("Bob"), stage.Account("Cy"));
        stage.Wait(ann.Invitations.CancelAsync(stage.Wait(ann.Party.InviteAsync(cy.User.Id))));
        stage.Wait(ann.Party.InviteAsync(bob.User.Id));
        stage.Until(() => bob.Invitations.Waiting.Count == 1);
        Check.Equal(stage.Wait(bob.Invitations.AcceptPartyAsync(bob.Invitations.Waiting[0])).Leader, ann.User.Id);
        stage.Wait(bob.JoinAsync("lobby"));
        stage.Wait(ann.Queue.JoinAsync("duel"));
        var heir = stage.Connect(options => options.ResumeToken = bob.ResumeToken);
        Check.That(heir is { Rooms: [{ Name: "lobby" }], Party.Current.Members.Count: 2, Queue.Current: "duel" });

        var (roster, joined) = (0, "");
        heir.Queue.Changed += change => roster = change.Roster.Count;
        heir.Joined += room => joined = room.Id;
        stage.Wait(cy.Queue.JoinAsync("duel"));
        stage.Until(() => roster == 3 && joined != "" && bob.State == ClientState.Closed);
        stage.Wait(heir.Party.LeaveAsync());
        stage.Until(() => heir.Party.Current == null);
    }

    public static void ScoresReportsAndSanctions()
    {
        using var stage = new Stage();
        var (ann, admin) = (stage.Account("Ann"), stage.Account("Root", "admin"));
        Check.Equal(stage.Wait(ann.Leaderboards.SubmitAsync("points", 12)).Rank, 1);
        var board = stage.Wait(ann.Leaderboards.ReadAsync("points", "around", limit: 3));
        Check.That(board is { Total: 1, Own.Score: 12, Entries: [{ Name: "Ann" }] });
        var (moderation, id) = (admin.Moderation, ann.User.Id);
        stage.Wait(moderation.ReportAsync(id, "spam"));
        Check.Equal(stage.Wait(moderation.ReportsAsync()).Items[0].Reports[0].Reason, "spam");
        stage.Wait(moderation.DismissReportsAsync(id));
        Check.Equal(stage.Refusal(ann.Moderation.KickAsync(admin.User.Id)), "denied");
        stage.Wait(moderation.MuteAsync(id, reason: "spam", seconds: 600));
        stage.Until(() => ann.Account.MuteExpires != null);
        Check.That(stage.Wait(moderation.SanctionsAsync()).Items is [{ Kind: "mute", Reason: "spam" }]);
        stage.Wait(moderation.UnmuteAsync(id));
        stage.Wait(moderation.SetRoleAsync(id, "moderator"));
        stage.Until(() => ann.Role == "moderator" && !ann.Account.IsMuted);
        Check.Equal(stage.Wait(moderation.LoginHistoryAsync(id)).Length, 1);
        stage.Wait(moderation.BanAsync(id));
        stage.Until(() => ann.State == ClientState.Closed);
        stage.Wait(moderation.UnbanAsync(id));
    }
}
