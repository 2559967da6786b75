using Microsoft.VisualStudio.TestTools.UnitTesting;

namespace Suite;

[TestClass]
public static class AssemblyFixture
{
    [AssemblyInitialize] public static void Start(TestContext _) => Probe.StartAssembly();
    [AssemblyCleanup] public static void Stop() => Probe.StopAssembly();
}

[TestClass]
public class Basics
{
    static int tries;

    public TestContext TestContext { get; set; } = null!;

    [TestMethod] public void Passes() => Probe.Ran(this);
    [TestMethod] public void Asserts() { Probe.Ran(this); Assert.IsFalse(Probe.Has("failures")); }
    [TestMethod, Ignore("not today")] public void Skipped() => Probe.Ran(this);
    [TestMethod] public void Inconclusive() { Probe.Ran(this); Assert.Inconclusive("cannot tell"); }
    [TestMethod(DisplayName = "Größe 日本語 🐈")] public void Renamed() => Probe.Ran(this);
    [TestMethod, TestCategory("Fast"), TestCategory("Db")] public void TwoCategories() => Probe.Ran(this);
    [TestMethod, TestCategory("Fast"), Priority(1)] public void OneCategory() => Probe.Ran(this);
    [TestMethod] public void Prints() { Probe.Ran(this); Console.WriteLine("said by Prints"); }
    [TestMethod] public void ReadsSettings() => Probe.Ran(this, TestContext.Properties.TryGetValue("colour", out var colour) ? colour : null);

    [TestMethod, Retry(1)]
    public void RetriesItself()
    {
        Probe.Ran(this);
        if (tries++ == 0)
            Probe.FailOn("own-retry");
    }
}

[TestClass]
public class Limits
{
    public TestContext TestContext { get; set; } = null!;

    [TestMethod, Timeout(500, CooperativeCancellation = true)]
    public async Task TimesOut()
    {
        if (!Probe.Has("failures"))
            return;
        await Task.Delay(Timeout.Infinite, TestContext.CancellationToken);
    }
}

[TestClass]
public class Rows
{
    public static IEnumerable<object[]> OpaqueRows() => [[new Opaque(1)], [new Opaque(2)], [new Opaque(3)]];

    [TestMethod, DataRow(1), DataRow(2), DataRow(3)]
    public void Inline(int row) => Probe.Ran(this, row);

    [TestMethod, DataRow(7), DataRow(7)]
    public void Twins(int row) => Probe.Ran(this, row);

    [TestMethod(UnfoldingStrategy = TestDataSourceUnfoldingStrategy.Fold), DynamicData(nameof(OpaqueRows))]
    public void Folded(Opaque row)
    {
        Probe.Ran(this, row.Number());
        if (row.Number() == 2)
        {
            Probe.CrashLateOn("row-crash");
            Probe.FailOn("failures");
        }
    }

    [TestMethod, DynamicData(nameof(Probe.VolatileRows), typeof(Probe))]
    public void Volatile(string kind, string value)
    {
        Probe.Ran(this, kind);
        Assert.IsNotEmpty(value);
        if (kind == "guid")
            Probe.FailOn("failures");
    }

    [TestMethod, DataRow("a|b&c=d!e~f"), DataRow("back\\slash"), DataRow("say \"hi\" (twice).")]
    public void Odd(string text) => Probe.Ran(this, text);
}

[TestClass]
public class Many
{
    [TestMethod, DynamicData(nameof(Probe.ManyRows), typeof(Probe))]
    public void Case(int row) => Probe.Ran(this, row);
}

[TestClass]
public class Outer
{
    [TestMethod] public void Outside() => Probe.Ran(this);

    [TestClass]
    public class Inner
    {
        [TestMethod] public void Inside() => Probe.Ran(this);
    }
}

public abstract class Base<T>
{
    [TestMethod] public void Inherited() => Probe.Ran(this, typeof(T).Name);
}

[TestClass] public class OfInt : Base<int>;

[TestClass] public class OfString : Base<string>;

[TestClass]
public class Größe
{
    [TestMethod] public void Mißt() => Probe.Ran(this);
    [TestMethod, DataRow(1), DataRow("one")] public void Generic<T>(T value) => Probe.Ran(this, value);
}

[TestClass]
public class Fixtures
{
    [ClassInitialize] public static void Start(TestContext _) => Probe.FailOn("class-setup");
    [ClassCleanup] public static void Stop() => Probe.FailOn("class-cleanup");

    [TestMethod] public void First() => Probe.Ran(this);
    [TestMethod] public void Second() => Probe.Ran(this);
}

[TestClass]
public class Faults
{
    [TestMethod] public void Bystander() => Probe.Ran(this);
    [TestMethod] public void Crashes() { Probe.Ran(this); Probe.CrashOn("crash"); }
    [TestMethod] public void Flakes() { Probe.Ran(this); Probe.FailOn("flake"); }
    [TestMethod] public void Hangs() { Probe.Ran(this); Probe.HangOn("hang"); }
}
