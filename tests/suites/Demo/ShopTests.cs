using Xunit;

// Like most suites that share a database, this one cannot run its classes side by side in one process.
[assembly: CollectionBehavior(CollectionBehavior.CollectionPerAssembly)]

namespace Shop;

public abstract class ShopTest
{
    /// <summary>The wait that a real test would spend on its database.</summary>
    protected static async Task<T> Stored<T>(T value)
    {
        await Task.Delay(300, TestContext.Current.CancellationToken);
        return value;
    }
}

public class CartTests : ShopTest
{
    [Theory]
    [InlineData(1, 250)]
    [InlineData(4, 1000)]
    [InlineData(10, 2500)]
    public async Task Totals_its_lines(int quantity, int cents) => Assert.Equal(cents, await Stored(quantity * 250));

    [Fact]
    public async Task Starts_empty() => Assert.Empty(await Stored(new List<string>()));
}

public class OrderTests : ShopTest
{
    [Fact]
    public async Task Keeps_the_address() => Assert.Equal("1 Main Street", await Stored("1 Main Street"));

    [Fact]
    public async Task Publishes_an_event()
    {
        if (Trouble.Strikes("flake"))
            throw new IOException("The broker closed the connection");
        Assert.Equal("OrderPlaced", await Stored("OrderPlaced"));
    }

    [Fact(Skip = "Gift wrapping is not built yet")]
    public void Can_be_gift_wrapped() { }
}

public class InvoiceTests : ShopTest
{
    [Theory]
    [InlineData(100, 119)]
    [InlineData(200, 238)]
    public async Task Adds_tax(int net, int gross) => Assert.Equal(gross, await Stored(net * 119 / 100));

    [Fact]
    public async Task Renders_a_pdf()
    {
        var pdf = await Stored("%PDF-1.7");
        if (Trouble.Strikes("crash"))
            Environment.FailFast("The native PDF library crashed");
        Assert.StartsWith("%PDF", pdf);
    }
}

public class StockTests : ShopTest
{
    [Fact]
    public async Task Counts_a_delivery() => Assert.Equal(12, await Stored(5) + await Stored(7));

    [Fact]
    public async Task Reserves_the_last_item()
    {
        if (Trouble.Strikes("stall"))
            Thread.Sleep(Timeout.Infinite);
        Assert.Equal(0, await Stored(1) - 1);
    }
}

public class SearchTests : ShopTest
{
    [Theory]
    [InlineData("tea")]
    [InlineData("TEA")]
    [InlineData("pot")]
    public async Task Finds_a_product(string query) =>
        Assert.Contains(query, await Stored("Teapot"), StringComparison.OrdinalIgnoreCase);
}
