// The game that the manual's samples take for granted. It is compiled, and never run.

using System.Numerics;
using Innkeep;

internal abstract partial class Manual
{
    protected const double Speed = 5;

    protected Client client = null;
    protected Room room = null;
    protected Vector2 stick = default;

    protected abstract void Draw(ValueMap view);

    protected abstract void Show(string id, string name);

    protected abstract object MakeSprite(string kind);

    protected abstract void Place(object sprite, double x, double y);
}
