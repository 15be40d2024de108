"""Small ROMs in the manner of other people's, for the `sbc` at 9600 baud: 9.43 cycles a bit."""

from ttyhost.mcs4.asm import assemble

SERIAL = """
        org 0F00H
get:    jcn t,$
got:    ldm 12
        xch r14
        ldm 13
        xch r15
        isz r15,$
low:    clc                 ; 9 cycles a bit
        jcn tn,$+5
        stc
        jun $+5
        nop
        jun $+2
        rar
        isz r14,low
        xch r3
        ldm 12
        xch r14
high:   clc
        jcn tn,$+5
        stc
        jun $+5
        nop
        jun $+2
        rar
        isz r14,high
        xch r2
        jcn tn,$            ; one look at the stop bit, which is not a wait for a key
        bbl 0
put:    fim p7,0B0H         ; 5 bits of 9 cycles, and then 5 of 10
        fim p6,0
        src p6
        ld r3
        clc
        ral
put1:   {nops5}
        wmp
        rar
        isz r14,put1
        fim p7,0B0H
        ld r2
        stc
        nop
        nop
put2:   wmp
        {nops5}
        nop
        rar
        isz r14,put2
        bbl 0
""".replace("{nops5}", "\n        ".join(["nop"] * 5))

RAISE = " ldm 1\n src p6\n wmp\n fim p0,0\n isz r0,$\n isz r1,$-2\n"
ECHO = "again: jms get\n jms put\n jun again\n"
TOO_DEEP = " jms a\n jun $\na: jms b\n bbl 0\nb: jms c\n bbl 0\nc: jms d\n bbl 0\nd: bbl 0\n"
WIRE = {"backend": "4004", "board": "sbc", "rom_baud": 9600}


def say(text):
    return "".join(f" fim p1,{ord(character)}\n jms put\n" for character in text)


def board_file(folder, transmit="ram0.0", tx_mark=1, receive="test", rx_mark=0, more="", **keys):
    """The path of a board that is the `sbc`, but for what is given."""
    keys = {"crystal": 5_068_000, "ram_chips": 2} | keys
    rows = [f"{name.replace('_', '-')} = {value}" for name, value in keys.items()]
    rows.append(f'transmit = {{ pin = "{transmit}", mark = {tx_mark} }}')
    rows.append(f'receive = {{ pin = "{receive}", mark = {rx_mark} }}')
    (path := folder / "my.toml").write_text("\n".join([*rows, more]))
    return path


def build(folder, program):
    """The path of an image that raises its transmit pin, and then runs `program`."""
    source, image = folder / "rom.asm", folder / "rom.bin"
    source.write_text(RAISE + program + SERIAL)
    image.write_bytes(assemble(source, {}).image)
    return image
